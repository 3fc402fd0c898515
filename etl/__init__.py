"""Rows, turned into results. Nothing here fetches."""
