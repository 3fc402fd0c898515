"""One ETL run: load, compute, and publish in one transaction."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, Engine

from db.connection import run
from db.frames import read_frame, write_frame
from db.vocabulary import FEATURES
from etl import planning
from etl.ballots import election_values
from etl.estimates import estimate, smooth
from etl.features import window_features
from etl.loading import PLATFORM, Reference, load_observations, load_reference
from etl.models.definition import Model, builtin_models
from etl.weeks import country_weeks, party_weeks

DECIMALS = 6
IN_SCOPE = "(SELECT * FROM unnest(%(countries)s::text[], %(since)s::date[])) s (country, since)"


@dataclass
class RunReport:
    run_id: int
    full: bool
    countries: int = 0
    party_weeks: int = 0
    estimates: int = 0
    withheld: int = 0


def run_etl(
    engine: Engine,
    now: datetime,
    position_set: str,
    *,
    full: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> RunReport:
    models = builtin_models(position_set)
    with _one_snapshot(engine) as conn:
        report = _open_run(conn, now, position_set, models, full)
        reference = load_reference(conn, position_set)
        stale, windows = planning.plan(conn, full=report.full)
        _clear(conn, stale)
        _publish(conn, "elections", election_values(reference), report)
        for group in planning.in_groups(windows):
            _compute(conn, group, reference, models, now, report)
            progress(report.party_weeks, windows.height)
        _keep_history(conn, report.run_id)
        # Only the marks of this snapshot are visible, so those of later commits stay for the next run.
        run(conn, "DELETE FROM core.touched")
    report.countries = windows["country"].n_unique()
    return report


def features_of(conn: Connection, country: str, end: date, days: int, position_set: str, now: datetime) -> pl.DataFrame:
    """A row for each of the country's parties that has a page, computed as the ETL would."""
    reference = load_reference(conn, position_set)
    windows = reference.parties.filter("has_page", country=country).select(
        "party_id", "parlgov_id", party="short_name", end=pl.lit(end)
    )
    features = window_features(load_observations(conn, windows, days, now), windows, days)
    first = ["parlgov_id", "party", "left_right", "coverage", *FEATURES]
    frame = reference.place(features, "end").drop("end")
    return _rounded(frame.select(*first, pl.exclude(first)).sort("party"))


@contextmanager
def _one_snapshot(engine: Engine) -> Iterator[Connection]:
    """Runs take turns, and each takes its snapshot only when its turn has come."""
    with engine.connect() as conn:
        try:
            run(conn, "SELECT pg_advisory_lock(hashtextextended('etl', 0))")
            conn.commit()
            run(conn, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield conn
            conn.commit()
        finally:
            conn.invalidate()  # closing the session releases the lock


def _open_run(conn: Connection, now: datetime, position_set: str, models: Sequence[Model], full: bool) -> RunReport:
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    fingerprint = hashlib.sha256(code + repr([position_set, *(m.version for m in models)]).encode()).hexdigest()
    previous = run(conn, "SELECT fingerprint FROM results.runs ORDER BY run_id DESC LIMIT 1").scalar()
    full = full or previous != fingerprint
    run_id = run(
        conn,
        """INSERT INTO results.runs (as_of, full_run, position_set, code_version, fingerprint)
           VALUES (%(now)s, %(full)s, %(set)s, %(version)s, %(fingerprint)s) RETURNING run_id""",
        now=now,
        full=full,
        set=position_set,
        version=version("political-barometer"),
        fingerprint=fingerprint,
    ).scalar_one()
    for model in models:
        run(
            conn,
            "INSERT INTO results.models VALUES (%(name)s, %(version)s, %(file)s) ON CONFLICT DO NOTHING",
            name=model.name,
            version=model.version,
            file=model.model_dump_json(),
        )
    return RunReport(run_id, full)


def _clear(conn: Connection, stale: pl.DataFrame) -> None:
    """DELETE and not TRUNCATE, so that readers keep seeing the old rows until we commit."""
    where = f"USING {IN_SCOPE} WHERE r.country = s.country AND r.week >= s.since"
    run(
        conn,
        f"""DELETE FROM results.elections;
            DELETE FROM results.party_weeks r {where};
            DELETE FROM results.country_weeks r {where};
            CREATE TEMP TABLE replaced (LIKE results.estimates) ON COMMIT DROP;
            WITH old AS (DELETE FROM results.estimates r {where} RETURNING r.*)
            INSERT INTO replaced SELECT * FROM old WHERE value IS NOT NULL""",
        countries=stale["country"].to_list(),
        since=stale["since"].to_list(),
    )


def _compute(
    conn: Connection,
    windows: pl.DataFrame,
    reference: Reference,
    models: Sequence[Model],
    now: datetime,
    report: RunReport,
) -> None:
    seen = load_observations(conn, windows, max([7, *(model.window_days for model in models)]), now)
    parties = party_weeks(seen, windows)
    platform = pl.lit(PLATFORM).alias("platform")
    _publish(conn, "party_weeks", _by_week(parties).with_columns(platform), report)
    _publish(conn, "country_weeks", _by_week(country_weeks(parties, reference)).with_columns(platform), report)
    report.party_weeks += parties.height

    estimates = _rounded(_by_week(pl.concat(estimate(model, seen, windows, reference) for model in models)))
    earlier = read_frame(
        conn,
        "SELECT * FROM results.estimates WHERE country = ANY(%(countries)s) AND value IS NOT NULL",
        {"country": pl.String, "model": pl.String, "target": pl.String, "week": pl.Date, "value": pl.Float64},
        countries=windows["country"].unique().to_list(),
    )
    _publish(conn, "estimates", smooth(estimates, earlier), report)
    report.estimates += estimates["value"].count()
    report.withheld += estimates["value"].null_count()


def _keep_history(conn: Connection, run_id: int) -> None:
    run(
        conn,
        """INSERT INTO results.estimate_history
           SELECT old.*, %(run)s FROM replaced old LEFT JOIN results.estimates new USING (country, week, model, target)
           WHERE (old.value, old.low, old.high, old.ewma) IS DISTINCT FROM (new.value, new.low, new.high, new.ewma)""",
        run=run_id,
    )


def _publish(conn: Connection, table: str, rows: pl.DataFrame, report: RunReport) -> None:
    write_frame(conn, f"results.{table}", _rounded(rows).with_columns(run_id=report.run_id))


def _by_week(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(week=pl.col("end") - planning.WEEK).drop("end").sort("country", "week")


def _rounded(rows: pl.DataFrame) -> pl.DataFrame:
    """The last bits of a sum depend on its order, and would pass for a revision."""
    return rows.with_columns(pl.col(pl.Float64).round(DECIMALS + 3).round(DECIMALS))
