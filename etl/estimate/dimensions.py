"""Publishing both indices on every dimension, for elections and for weeks, with the weights behind them."""

from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from db.changes import Z_90
from db.connection import run
from db.politics import DIMENSIONS, LEFT_RIGHT
from db.vocabulary import TARGETS
from etl.ballots import PERIOD, election_values
from etl.estimate.electorate import Electorate, error_scale, index_variance
from etl.estimate.registry import builtin_models
from etl.estimate.sources import Sources
from etl.estimate.storing import Since, as_array, replace_changed
from etl.indices import POSITION
from etl.run.plan import Run
from etl.run.publishing import by_week, publish

# The set with which each one's indices are compared, to show how much they depend on the source of positions.
OTHER_SET = {"extended": "parlgov_first", "parlgov": "extended"}


def publish_elections(conn: Connection, this: Run) -> None:
    run(conn, "DELETE FROM results.elections; DELETE FROM results.dimension_elections")
    publish(conn, "elections", election_values(this.reference), this.run_id)
    on_each = [
        election_values(this.reference.on_dimension(dimension)).drop("source").with_columns(dimension=pl.lit(dimension))
        for dimension in DIMENSIONS
    ]
    publish(conn, "dimension_elections", pl.concat(on_each), this.run_id)


class Weekly(NamedTuple):
    dimension_weeks: pl.DataFrame
    electorates: pl.DataFrame


def compute_weeks(sources: Sources) -> Weekly:
    scales: dict[str, pl.Expr] = {
        model.target: error_scale(model.support.scale_with_polls, model.support.scale_without_polls)
        for model in builtin_models(sources.reference.position_set)
        if model.support
    }
    weeks = pl.concat(_on_dimension(sources.electorate, dimension, scales) for dimension in DIMENSIONS)
    return Weekly(by_week(weeks), by_week(_electorates(sources)))


def publish_weeks(conn: Connection, this: Run, weekly: Weekly, since: Since) -> pl.DataFrame:
    """Returns the countries and weeks whose support, or whose parties' positions, are not as they were."""
    replace_changed(conn, this, "dimension_weeks", ["country", "week", "dimension"], weekly.dimension_weeks, since)
    return replace_changed(conn, this, "electorates", ["country", "week"], weekly.electorates, since)


def _on_dimension(electorate: Electorate, dimension: str, scales: dict[str, pl.Expr]) -> pl.DataFrame:
    columns = {}
    for target in TARGETS:
        columns[target] = pl.col(target)
        columns[f"{target}_margin"] = Z_90 * index_variance(target, scales[target]).sqrt()
        columns[f"{target}_noise"] = pl.col(f"{target}_noise")
    return electorate.indices(dimension).select(
        *PERIOD,
        "unplaced",
        "unplaced_parties",
        dimension=pl.lit(dimension),
        reason="doubt",
        **{name: pl.when(pl.col("doubt").is_null()).then(column) for name, column in columns.items()},
    )


def _electorates(sources: Sources) -> pl.DataFrame:
    electorate = sources.electorate
    other = electorate.indices_by(sources.reference.from_set(OTHER_SET[sources.reference.position_set]))
    parties = electorate.parties.group_by(PERIOD).agg(
        party_ids="party_id", shares=as_array(pl.col("share"), decimals=5), positions=as_array(POSITION)
    )
    return (
        sources.periods.select(*PERIOD, "provisional")
        .join(electorate.grounds.select(*PERIOD, "basis", "data_date", "polls", "relisted"), on=PERIOD)
        .join(electorate.indices(LEFT_RIGHT).select(*PERIOD, "placed"), on=PERIOD)
        .join(
            other.select(*PERIOD, other_ideology="ideology", other_polarization="polarization"), on=PERIOD, how="left"
        )
        .join(parties, on=PERIOD, how="left")
    )
