"""A selection as frames of bounded size."""

from collections.abc import Callable

import polars as pl
from sqlalchemy import Connection

from db.frames import TIME, copy_frames
from db.selection import Selection

TYPES = {
    "integer": pl.Int32,
    "bigint": pl.Int64,
    "double precision": pl.Float64,
    "numeric": pl.Float64,
    "boolean": pl.Boolean,
    "date": pl.Date,
    "timestamp with time zone": TIME,
}
ORDER = ("snapshot", "study_id", "country", "party", "model", "target", "week", "date")
UNSORTED = ("posts", "readings")  # too large to sort for nothing


def stream(conn: Connection, selection: Selection, on_frame: Callable[[pl.DataFrame], object]) -> None:
    """Calls `on_frame` at least once, so that an empty selection still has its columns."""
    conditions, values = selection.conditions()
    order = [name for name in ORDER if selection.has(name) and selection.view not in UNSORTED]
    query = f"SELECT * {conditions}" + (f" ORDER BY {', '.join(order)}" if order else "")
    copy_frames(
        conn, query, {field.name: TYPES.get(field.type, pl.String) for field in selection.fields}, on_frame, values
    )
