"""The opinion descriptor of Karamouzas et al. (2022): four scores a text, their series, and forecasts of those."""
