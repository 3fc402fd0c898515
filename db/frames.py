"""Moving frames into and out of PostgreSQL with COPY."""

import io
from collections.abc import Mapping
from typing import Any

import polars as pl
from sqlalchemy import Connection

from db.connection import run

Schema = Mapping[str, Any]
TIME = pl.Datetime("us", "UTC")


def read_frame(conn: Connection, query: str, schema: Schema, /, **values: Any) -> pl.DataFrame:
    """The columns of `query` that `schema` names. Times travel as integers, which is far cheaper than text."""
    selected = ", ".join(_outgoing(name, dtype) for name, dtype in schema.items())
    buffer = io.BytesIO()
    cursor = conn.connection.cursor()
    cursor.copy_expert(
        cursor.mogrify(f"COPY (SELECT {selected} FROM ({query}) q) TO STDOUT (FORMAT csv)", values or None), buffer
    )
    if not buffer.tell():
        return pl.DataFrame(schema=schema)
    travelling = {name: pl.Int64 if dtype in (TIME, pl.Boolean) else dtype for name, dtype in schema.items()}
    return pl.read_csv(buffer.getvalue(), has_header=False, schema=travelling).cast(pl.Schema(schema))


def _outgoing(name: str, dtype: Any) -> str:
    if dtype == TIME:
        return f"round(date_part('epoch', {name}) * 1e6)::bigint"
    return f"{name}::integer" if dtype == pl.Boolean else name


def write_frame(conn: Connection, table: str, frame: pl.DataFrame) -> None:
    if frame.is_empty():
        return
    buffer = io.BytesIO()
    # One NUL would fail the whole COPY, and NaN would be stored as a number.
    frame.with_columns(
        pl.col(pl.String).str.replace_all("\0", "", literal=True), pl.col(pl.Float64).fill_nan(None)
    ).write_csv(buffer, include_header=False, quote_style="non_numeric")
    buffer.seek(0)
    conn.connection.cursor().copy_expert(
        f"COPY {table} ({', '.join(frame.columns)}) FROM STDIN (FORMAT csv)", buffer, 1 << 20
    )


def stage(conn: Connection, like: str, frame: pl.DataFrame) -> None:
    """Put the frame into the temporary table `staged`, with the column types of the table `like`."""
    run(
        conn,
        f"""DROP TABLE IF EXISTS pg_temp.staged;
            CREATE TEMP TABLE staged ON COMMIT DROP AS SELECT {", ".join(frame.columns)} FROM {like} LIMIT 0""",
    )
    write_frame(conn, "staged", frame)
