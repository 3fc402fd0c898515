"""What the ballots before a date say about it: the inputs of an anchored model's ballot part."""

import polars as pl

from etl.ballots import PERIOD, election_values, last_ballot_dates, last_ballots
from etl.estimate import unplaced
from etl.estimate.definition import BallotTerm, Model
from etl.estimate.inputs.declaration import Input
from etl.estimate.sources import Sources

AGE_SCALE_DAYS = 730
RECENT_ELECTIONS = 28  # about one for each country
NO_BALLOT = "no earlier ballot is known; add one with `barometer import elections`"

_NATIONAL = pl.coalesce("national", "ep")
_EP_GAP = pl.col("ep") - _NATIONAL
_EP_IS_NEWER = pl.col("ep_date") > pl.col("national_date")
_EP_LEAD = (pl.col("ep_date") - pl.col("national_date")).dt.total_days()

# Each is a pull away from the last national result.
TERMS: dict[BallotTerm, pl.Expr] = {
    "ep": _EP_GAP,
    "ep_newer": _EP_GAP * _EP_IS_NEWER,
    "ep_older": _EP_GAP * ~_EP_IS_NEWER,
    "ep_by_age": _EP_GAP / (1 + (-_EP_LEAD / AGE_SCALE_DAYS).exp()),
    "ep_bias": _EP_IS_NEWER.cast(pl.Float64),  # European elections are said to favour the extremes
    "earlier_national": pl.col("earlier") - _NATIONAL,
    "all_countries": pl.col("everywhere") - _NATIONAL,
}


def earlier_ballots(elections: pl.DataFrame, periods: pl.DataFrame, target: str) -> pl.DataFrame:
    """`anchor` and each term, from the elections strictly before each end."""
    known = elections.drop_nulls(target).sort("date", "country")
    national = known.filter(type="parliament").select(
        "country", national_date="date", national=target, earlier=pl.col(target).shift().over("country")
    )
    european = known.filter(type="ep").select("country", ep_date="date", ep=target)
    everywhere = national.select(
        any_date="national_date", everywhere=pl.col("national").rolling_mean(RECENT_ELECTIONS, min_samples=1)
    )
    frame = periods.select(PERIOD).unique().sort("end")
    for table, on, by in (
        (national, "national_date", "country"),
        (european, "ep_date", "country"),
        (everywhere, "any_date", None),
    ):
        frame = frame.join_asof(
            table, left_on="end", right_on=on, by=by, allow_exact_matches=False, check_sortedness=False
        )
    return frame.select(
        *PERIOD,
        previous_national="national",
        previous_ep="ep",
        anchor=_NATIONAL,
        **{name: term.fill_null(0) for name, term in TERMS.items()},
    )


def read(model: Model, sources: Sources) -> pl.DataFrame:
    reference = sources.reference
    frame = (
        earlier_ballots(election_values(reference), sources.periods, model.target)
        .join(last_ballot_dates(reference, sources.periods), on=PERIOD)
        .join(_least_placed(sources), on=PERIOD, how="left")
    )
    pulls = [pl.col(name) * coefficient for name, coefficient in sorted((model.ballots or {}).items())]
    doubt: pl.Expr = pl.when(pl.col("anchor").is_null()).then(pl.lit(NO_BALLOT))
    guards = {}
    if model.guarded:
        doubt = pl.coalesce(unplaced.doubt(), doubt)
        guards = {"variance": unplaced.added_variance(), "note": unplaced.note()}
    part = pl.when(doubt.is_null()).then(sum(pulls, pl.col("anchor")))
    return frame.select(
        *PERIOD,
        *unplaced.UNPLACED,
        part=part,
        doubt=doubt,
        basis=pl.lit("ballots"),
        # Other countries' ballots move the estimate too, but so little that they are no break.
        stretch=pl.col("date").cast(pl.String),
        ballot_part=part,
        ballot_date="date",
        data_date="date",
        **guards,
    )


def _least_placed(sources: Sources) -> pl.DataFrame:
    """Of the last national and the last European ballot, the one with more votes that have no position."""
    both = pl.concat(
        unplaced.unplaced_shares(last_ballots(sources.reference, sources.periods, kind), sources.reference)
        for kind in ("parliament", "ep")
    )
    return both.sort("unplaced", descending=True, maintain_order=True).unique(PERIOD, keep="first")


BALLOTS = Input(
    columns={**unplaced.UNPLACED, "ballot_part": pl.Float64, "ballot_date": pl.Date, "data_date": pl.Date},
    is_used_by=lambda model: model.is_anchored,
    read=read,
)
