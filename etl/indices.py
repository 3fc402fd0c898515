"""The two indices of Caravaca et al. (2022), over the parties that have both a weight and a position."""

import polars as pl

POSITION = pl.col("left_right")


def shares(weight: pl.Expr) -> pl.Expr:
    counted = pl.when(POSITION.is_not_null()).then(weight)
    return counted / counted.sum()


def ideology(weight: pl.Expr) -> pl.Expr:
    """The centre of gravity, from 0 (left) to 10 (right)."""
    return _if_any(weight, (shares(weight) * POSITION).sum())


def polarization(weight: pl.Expr) -> pl.Expr:
    """Dalton's index, from 0 (all at one position) to 10 (half at each end)."""
    centre = (shares(weight) * POSITION).sum()
    return _if_any(weight, (100 * shares(weight) * ((POSITION - centre) / 5) ** 2).sum().sqrt())


def _if_any(weight: pl.Expr, index: pl.Expr) -> pl.Expr:
    return pl.when(weight.filter(POSITION.is_not_null()).sum() > 0).then(index)


INDICES = {"ideology": ideology, "polarization": polarization}
