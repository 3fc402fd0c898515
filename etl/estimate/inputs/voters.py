"""The index of the parties' support, as polls and ballots show it."""

import polars as pl

from etl.ballots import PERIOD
from etl.estimate.definition import Model
from etl.estimate.electorate import error_scale, index_variance
from etl.estimate.inputs.declaration import Input
from etl.estimate.sources import Sources
from etl.estimate.unplaced import UNPLACED

LONG_SILENCE_DAYS = 180


def read(model: Model, sources: Sources) -> pl.DataFrame:
    assert model.support
    electorate = sources.electorate
    frame = electorate.grounds.join(electorate.indices(), on=PERIOD).sort(PERIOD)
    leaning = pl.format("it leans on the ballots, because {}", "leaning")
    return frame.select(
        *PERIOD,
        *UNPLACED,
        "doubt",
        "basis",
        "data_date",
        "polls",
        "parties",
        "ballot_date",
        vote_covered="placed",
        part=pl.when(pl.col("doubt").is_null()).then(model.target),
        note=pl.concat_str(leaning, "note", separator="; ", ignore_nulls=True).replace("", None),
        variance=index_variance(
            model.target, error_scale(model.support.scale_with_polls, model.support.scale_without_polls)
        ),
        noise=f"{model.target}_noise",
        stretch=pl.when(_is_step()).then("end").forward_fill().over("country").cast(pl.String),
    )


def _is_step() -> pl.Expr:
    """In these weeks the estimate catches up with a change that took longer to happen, or the lists have changed."""

    def is_new(name: str) -> pl.Expr:
        return pl.col(name).ne_missing(pl.col(name).shift())

    silence = (pl.col("data_date") - pl.col("data_date").shift()).dt.total_days()
    ballot_decides = is_new("last_ballot") & (pl.col("basis") != "polls")
    return is_new("last_national") | ballot_decides | (silence > LONG_SILENCE_DAYS) | pl.col("relisted")


VOTERS = Input(
    columns={
        **UNPLACED,
        "data_date": pl.Date,
        "polls": pl.Int32,
        "parties": pl.Int32,
        "ballot_date": pl.Date,
        "vote_covered": pl.Float64,
    },
    is_used_by=lambda model: model.support is not None,
    read=read,
)
