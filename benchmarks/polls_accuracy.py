"""Each party's estimated support beside its result, at the national elections that Europe Elects' polls cover."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from barometer.service import Service
from benchmarks.harness import SHARED, Result, scratch_service
from collector.polls.importing import import_polls
from collector.tables.spelling import Spelling
from etl.estimate.inputs.polls import load_polls
from etl.estimate.support.estimating import PERIOD, estimate_support
from etl.estimate.support.scoring import party_errors
from etl.reference import load_reference

FILES = sorted((SHARED / "polls" / "europe_elects").glob("*.csv"))
SCORED = pl.col("date").is_between(date(2018, 6, 1), date(2024, 4, 30))
DAYS_BEFORE = (2, 30, 90, 180)
LEAST_SHARE = 2


def measure() -> Iterator[Result]:
    if not FILES:
        return
    with scratch_service() as service:
        with service.engine.begin() as conn:
            import_polls(conn, FILES, None, Spelling(), [], service.clock.now())
        yield from party_accuracy(service)


def party_accuracy(service: Service) -> Iterator[Result]:
    with service.engine.connect() as conn:
        polls = load_polls(conn)
        reference = load_reference(conn, service.settings.position_set)
    elections = reference.votes.filter(SCORED, type="parliament").select("country", end="date").unique()
    periods = elections.join(pl.DataFrame({"days": DAYS_BEFORE}), how="cross")
    periods = periods.with_columns(known_by=pl.col("end") - pl.duration(days="days"))
    support = estimate_support(polls, reference, periods)
    polled = periods.join(support.periods.filter(pl.col("polls") > 0), on=PERIOD)
    from_ballots = party_errors(estimate_support(polls.clear(), reference, periods), reference)
    errors = party_errors(support, reference).join(from_ballots, on=[*PERIOD, "party_id"], suffix="_by_ballots")
    errors = errors.join(polled, on=PERIOD).filter(pl.col("actual") >= LEAST_SHARE)
    for (days,), own in errors.sort("days").group_by("days", maintain_order=True):
        size = f"{own.height} lists in {own.select('country', 'end').n_unique()} elections"
        is_held = own["actual"].is_between(own["low"], own["high"])
        figures = {
            "mean absolute error in points": (own["predicted"] - own["actual"]).abs().mean(),
            "the same from ballots alone": (own["predicted_by_ballots"] - own["actual"]).abs().mean(),
            "held by the 90% interval": is_held.mean(),
            "held, of the lists that we had an estimate for": is_held.filter(own["predicted"] > 0).mean(),
        }
        for name, value in figures.items():
            yield Result(f"parties, {days} days before: {name}", value, size=size)
