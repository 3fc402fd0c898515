"""One ETL run: load, compute, and publish in one transaction."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl
from sqlalchemy import Connection, Engine

from db.connection import run
from db.misdating import correct_fast_clock
from db.vocabulary import FEATURES, MODELLED
from etl.estimate.updating import begin_estimates, estimate_fingerprint, finish_estimates
from etl.features.loading import load_observations
from etl.features.source import PartyWindows, in_groups
from etl.features.weeks import country_weeks, party_weeks, published_features
from etl.reference import load_reference
from etl.run.methods import update_methods
from etl.run.plan import Run
from etl.run.planning import changed_weeks, open_run
from etl.run.publishing import by_week, clear_weeks, publish, rounded
from etl.search.usual import compute_usual_engagement, publish_usual_engagement

Progress = Callable[[int, int], None]  # party-weeks done, and in all


@dataclass
class RunReport:
    run_id: int
    full: bool
    party_weeks: int
    estimates: int
    withheld: int


def run_etl(
    engine: Engine,
    now: datetime,
    position_set: str,
    *,
    full: bool = False,
    snapshot: str | None = None,
    progress: Progress = lambda done, total: None,
) -> RunReport:
    """With `snapshot`, the run is a full one, and is frozen under that name."""
    with engine.begin() as conn:
        correct_fast_clock(conn, now)
    with _isolated_turn(engine) as conn, _same_view(conn) as reader, ThreadPoolExecutor(2) as background:
        models = estimate_fingerprint(conn, position_set)
        opened = open_run(conn, now, position_set, models, full=full or snapshot is not None)
        this_run = Run(
            run_id=opened.run_id,
            now=now,
            position_set=position_set,
            full=opened.full,
            afresh=opened.afresh,
            snapshot=snapshot,
            reference=load_reference(conn, position_set),
            changed=opened.changed,
            windows=PartyWindows(conn, now, weeks_are_current=True),
        )
        begun = begin_estimates(conn, this_run, background)
        usual = background.submit(compute_usual_engagement, reader, full=this_run.full)
        weeks = _update_weeks(conn, this_run, progress)
        estimates, withheld = finish_estimates(conn, this_run, begun, background)
        publish_usual_engagement(conn, usual.result())
        update_methods(conn, now, this_run.run_id, full=this_run.full)
        # Only the marks that this transaction sees are deleted, so those of later commits stay for the next run.
        run(conn, "DELETE FROM core.touched")
    return RunReport(this_run.run_id, this_run.full, weeks, estimates, withheld)


def features_of(
    conn: Connection, platform: str, country: str, end: date, days: int, position_set: str, now: datetime
) -> pl.DataFrame:
    """A row for each of the country's parties that has a page, computed as the ETL would."""
    reference = load_reference(conn, position_set, platform)
    parties = reference.parties.filter("has_page", country=country)
    windows = parties.select("party_id", "parlgov_id", party="short_name", end=pl.lit(end))
    features = published_features(load_observations(conn, windows, days, now, platform), windows, days)
    first = ["parlgov_id", "party", "left_right", "coverage", *FEATURES]
    frame = reference.place(features, "end").drop("end")
    return rounded(frame.select(*first, pl.exclude(first)).sort("party"))


def _update_weeks(conn: Connection, this_run: Run, progress: Progress) -> int:
    """Replace the changed rows of `party_weeks` and `country_weeks`. Returns the number of party-weeks."""
    clear_weeks(conn, this_run.changed)
    weeks = changed_weeks(this_run.windows.followed, this_run.changed)
    done = 0
    for (platform,), on_platform in weeks.group_by("platform"):
        reference = this_run.reference
        if platform != MODELLED:
            reference = load_reference(conn, this_run.position_set, platform)
        for group in in_groups(on_platform):
            parties = party_weeks(this_run.windows.observe_weeks(group, platform), group)
            publish(conn, "party_weeks", by_week(parties), this_run.run_id)
            publish(conn, "country_weeks", by_week(country_weeks(parties, reference)), this_run.run_id)
            done += parties.height
            progress(done, weeks.height)
    return done


@contextmanager
def _isolated_turn(engine: Engine) -> Iterator[Connection]:
    """Runs take turns, and each sees the data as it was when its turn came."""
    with engine.connect() as conn:
        try:
            run(conn, "SELECT pg_advisory_lock(hashtextextended('etl', 0))")
            conn.commit()
            run(conn, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield conn
            conn.commit()
        finally:
            conn.invalidate()  # closing the session releases the lock


@contextmanager
def _same_view(conn: Connection) -> Iterator[Connection]:
    """A second connection that sees the data as `conn` does, so that PostgreSQL can read on two cores."""
    snapshot = run(conn, "SELECT pg_export_snapshot()").scalar_one()
    with conn.engine.connect() as reader:
        run(reader, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        run(reader, "SET TRANSACTION SNAPSHOT %(snapshot)s", snapshot=snapshot)
        yield reader
