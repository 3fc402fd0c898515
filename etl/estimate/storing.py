"""Storing results that span many years but change little: only the rows that differ are written."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import read_frame, stage, write_frame
from etl.run.plan import Run
from etl.run.publishing import rounded

# For each country, the first week that was computed again.
Since = Mapping[str, date]

MANY_ROWS = 1000
SCOPE = "unnest(%(countries)s::text[], %(since)s::date[]) s (country, since)"


def read_weeks(conn: Connection, table: str, columns: Mapping[str, object], since: Since, where: str) -> pl.DataFrame:
    """A table's rows for some countries. `where` compares `week` with `since`."""
    query = f"""SELECT x.* FROM {SCOPE},
                LATERAL (SELECT * FROM results.{table} WHERE country = s.country AND {where} OFFSET 0) x"""
    return read_frame(conn, query, columns, countries=list(since), since=[day.isoformat() for day in since.values()])


def replace_changed(
    conn: Connection, this: Run, table: str, key: Sequence[str], rows: pl.DataFrame, since: Since, where: str = "true"
) -> pl.DataFrame:
    """Make `rows` the table's content from each country's week on, among the stored rows that satisfy `where`.

    Returns the keys of what was added, changed or removed. The old rows are left in the temporary table `replaced`.
    """
    rows = rounded(rows).with_columns(pl.col(pl.Float64) + 0.0)  # adding 0 turns -0 into 0
    rows = rows.with_columns(digest=_digests(rows, this.position_set))
    identity = [*key, "digest"]
    stored = read_weeks(conn, table, rows.select(identity).schema, since, f"week >= since AND {where}")
    gone = stored.join(rows, on=identity, how="anti").select(key)
    new = rows.join(stored, on=identity, how="anti").sort(key)
    run(
        conn, f"DROP TABLE IF EXISTS pg_temp.replaced; CREATE TEMP TABLE replaced (LIKE results.{table}) ON COMMIT DROP"
    )
    if gone.height:
        stage(conn, f"results.{table}", gone)
        matches = " AND ".join(f"x.{name} = staged.{name}" for name in key)
        run(
            conn,
            f"""WITH old AS (DELETE FROM results.{table} x USING staged WHERE {matches} RETURNING x.*)
                INSERT INTO replaced SELECT * FROM old""",
        )
    write_frame(conn, f"results.{table}", new.with_columns(run_id=this.run_id))
    if new.height > max(stored.height, MANY_ROWS) + gone.height:
        # Until autovacuum comes, the planner would expect a few rows, and the site's queries take many times as long.
        run(conn, f"ANALYZE (SKIP_LOCKED) results.{table} ({', '.join(key)})")
    return pl.concat([gone, new.select(key)])


def as_array(numbers: pl.Expr, decimals: int = 6) -> pl.Expr:
    """A group's numbers, for an array column. An unknown one is stored as NaN, which the views turn into NULL."""
    return numbers.round(9).round(decimals).fill_null(float("nan"))


def keep_history(conn: Connection, run_id: int) -> None:
    """Keep those of the estimates just replaced whose published numbers are different now."""
    names = list(run(conn, "SELECT * FROM replaced LIMIT 0").keys())
    run(
        conn,
        f"""INSERT INTO results.estimate_history ({", ".join(names)}, replaced_by_run)
            SELECT old.*, %(run)s FROM replaced old LEFT JOIN results.estimates new USING (country, week, model, target)
            WHERE old.value IS NOT NULL
              AND (old.value, old.low, old.high, old.ewma) IS DISTINCT FROM (new.value, new.low, new.high, new.ewma)""",
        run=run_id,
    )


def _digests(rows: pl.DataFrame, position_set: str) -> pl.Series:
    """Polars may hash differently after an upgrade. Every row is then written once more, which does no harm."""
    return rows.with_columns(position_set=pl.lit(position_set)).hash_rows().reinterpret(signed=True)
