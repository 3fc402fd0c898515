"""The ETL's step for everything that is estimated."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from etl.estimate import attention, dimensions, due_weeks
from etl.estimate.estimating import estimate
from etl.estimate.inputs.polls import load_polls
from etl.estimate.registry import Entry, list_models, record_running
from etl.estimate.series import EARLIER, continue_series
from etl.estimate.sources import Sources
from etl.estimate.storing import Since, keep_history, read_weeks, replace_changed
from etl.estimate.support.publishing import publish_support
from etl.reference import POSITIONS_VERSION
from etl.run import snapshots
from etl.run.plan import Run
from etl.run.publishing import by_week, rounded

KEY = ["country", "week", "model", "target"]


def estimate_fingerprint(conn: Connection, position_set: str) -> str:
    """Differs whenever the models that run, or the choice of headline, do."""
    return repr([(entry.model.version, entry.headline) for entry in list_models(conn, position_set) if entry.active])


@dataclass(frozen=True)
class Begun:
    entries: list[Entry]
    polls: pl.DataFrame
    every_week: Sources  # of the countries whose support is due
    weekly: Future[dimensions.Weekly] | None  # None if there is no such country


def begin_estimates(conn: Connection, this: Run, background: Executor) -> Begun:
    """Support needs no posts, so it is computed while PostgreSQL is busy with those."""
    entries = [entry for entry in list_models(conn, this.position_set) if entry.active]
    polls = load_polls(conn)
    uses_facebook = any(entry.model.support and entry.model.terms for entry in entries)
    due = due_weeks.of_support(conn, this, polls, everywhere=this.afresh or uses_facebook)
    every_week = _sources(this, polls, due)
    weekly = background.submit(dimensions.compute_weeks, every_week) if due.height else None
    return Begun(entries, polls, every_week, weekly)


def finish_estimates(conn: Connection, this: Run, begun: Begun, background: Executor) -> tuple[int, int]:
    """The party-weeks must be up to date. Returns how many estimates were computed, and how many withheld."""
    if this.full:
        record_running(conn, begun.entries)
        dimensions.publish_elections(conn, this)

    # Support is computed for a country's whole history at once. Facebook's windows are redone only where they changed.
    from_support = [entry for entry in begun.entries if entry.model.support]
    from_posts = [entry for entry in begun.entries if not entry.model.support]
    every_week = begun.every_week
    recent = _sources(this, begun.polls, due_weeks.of_other_models(conn, this))

    # These are computed while PostgreSQL stores the support.
    coming = [background.submit(estimate, entry.model, _with_features_loaded(recent, entry)) for entry in from_posts]
    is_from_posts = _is_not_one_of(from_support)

    values = []
    attention_since = dict(this.changed)
    if begun.weekly:
        whole = dict.fromkeys(every_week.periods["country"].unique(), date.min)
        revised = dimensions.publish_weeks(conn, this, begun.weekly.result(), whole)
        estimates = [estimate(entry.model, every_week) for entry in from_support]
        values += _publish(conn, this, from_support, estimates, whole, f"NOT {is_from_posts}")
        publish_support(conn, every_week.electorate.support, this.run_id)
        for country, week in revised.group_by("country").agg(pl.col("week").min()).rows():
            attention_since[country] = min(week, attention_since[country])
    attention.publish(conn, this, attention_since)
    values += _publish(conn, this, from_posts, [each.result() for each in coming], this.changed, is_from_posts)

    if this.snapshot:
        used = [(entry.model, every_week if entry.model.support else recent) for entry in begun.entries]
        snapshots.freeze(conn, this, begun.polls, used)
    return sum(column.count() for column in values), sum(column.null_count() for column in values)


def _publish(
    conn: Connection, this: Run, entries: Sequence[Entry], estimates: Sequence[pl.DataFrame], since: Since, where: str
) -> list[pl.Series]:
    """Replace the estimates that satisfy `where`. Those of a model that no longer runs go too."""
    earlier = read_weeks(conn, "estimates", {**EARLIER, "model": pl.String}, since, f"week < since AND {where}")
    frames = []
    for entry, rows in zip(entries, estimates, strict=True):
        weeks = rounded(by_week(rows))
        weeks = continue_series(entry.model, weeks, earlier.filter(model=entry.model.name), this.reference)
        frames.append(weeks.with_columns(headline=entry.headline))
    no_rows = pl.DataFrame(schema={"country": pl.String, "week": pl.Date, "model": pl.String, "target": pl.String})
    if replace_changed(conn, this, "estimates", KEY, pl.concat(frames or [no_rows]), since, where).height:
        keep_history(conn, this.run_id)
    return [frame["value"] for frame in frames]


def _with_features_loaded(sources: Sources, entry: Entry) -> Sources:
    """Only the run's own thread may use its connection."""
    model = entry.model
    if not model.terms:
        return sources
    features = sources.features(sources.periods, model.window_days, model.features)
    return replace(sources, features=lambda *_: features)


def _is_not_one_of(entries: Sequence[Entry]) -> str:
    """SQL. A model's name holds only letters, digits, dots, dashes and underscores."""
    names = ", ".join(f"'{entry.model.name}'" for entry in entries)
    return f"(model <> ALL(ARRAY[{names}]::text[]))"


def _sources(this: Run, polls: pl.DataFrame, periods: pl.DataFrame) -> Sources:
    own_polls = polls.join(periods, on="country", how="semi")
    return Sources(periods, this.reference, POSITIONS_VERSION[this.position_set], own_polls, this.windows.features)
