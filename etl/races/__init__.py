"""Forecasts of two-candidate races from Facebook's fans and "talking about this" (MacWilliams 2015)."""
