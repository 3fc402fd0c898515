"""Replacing results. DELETE and not TRUNCATE, so that readers keep seeing the old rows until the run commits."""

from datetime import timedelta

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import write_frame
from etl.features import CARRIED

WEEK = timedelta(days=7)
DECIMALS = 6


def clear(conn: Connection, stale: pl.DataFrame) -> None:
    where = """USING (SELECT * FROM unnest(%(countries)s::text[], %(since)s::date[])) s (country, since)
               WHERE r.country = s.country AND r.week >= s.since"""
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


def publish(conn: Connection, table: str, rows: pl.DataFrame, run_id: int) -> None:
    write_frame(conn, f"results.{table}", rounded(rows).with_columns(run_id=run_id))


def keep_history(conn: Connection, run_id: int) -> None:
    columns = ", ".join(run(conn, "SELECT * FROM replaced LIMIT 0").keys())
    run(
        conn,
        f"""INSERT INTO results.estimate_history ({columns}, replaced_by_run)
            SELECT old.*, %(run)s FROM replaced old LEFT JOIN results.estimates new USING (country, week, model, target)
            WHERE (old.value, old.low, old.high, old.ewma) IS DISTINCT FROM (new.value, new.low, new.high, new.ewma)""",
        run=run_id,
    )


def by_week(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(week=pl.col("end") - WEEK).drop("end").sort("country", "week")


def rounded(rows: pl.DataFrame) -> pl.DataFrame:
    """The last bits of a sum depend on its order, and would pass for a revision."""
    return rows.with_columns(pl.col(pl.Float64).exclude(CARRIED).round(DECIMALS + 3).round(DECIMALS))
