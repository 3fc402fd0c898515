"""Least squares for the paper's models."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def fit_line(inputs: Array, truth: Array) -> Array:
    """The intercept, then one coefficient for each column."""
    return np.asarray(np.linalg.lstsq(np.column_stack([np.ones(len(inputs)), inputs]), truth)[0])


def rmse(coefficients: Array, inputs: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((coefficients[0] + inputs @ coefficients[1:] - truth) ** 2)))
