"""CSV, Parquet and Stata files."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from sqlalchemy import Connection

from db.errors import InputError
from db.frames import TIME
from db.selection import Selection
from db.streaming import append_csv, stream

OnRows = Callable[[int], None]
STATA_ROWS = 1_000_000  # such a file is built in memory
STATA_NAME = 32  # characters
STATA_LABEL = 80
STATA_SHORT_TEXT = 100  # bytes; a column with longer texts gets Stata's type for long ones


def write_csv(conn: Connection, selection: Selection, path: Path, on_rows: OnRows) -> None:
    with path.open("wb") as file:

        def append(frame: pl.DataFrame) -> None:
            append_csv(file, frame)
            on_rows(frame.height)

        stream(conn, selection, append)


def write_parquet(conn: Connection, selection: Selection, path: Path, on_rows: OnRows) -> None:
    with TemporaryDirectory(dir=path.parent) as folder:
        parts: list[Path] = []

        def append(frame: pl.DataFrame) -> None:
            parts.append(Path(folder) / f"{len(parts)}.parquet")
            frame.write_parquet(parts[-1], compression="lz4")
            on_rows(frame.height)

        stream(conn, selection, append)
        descriptions = {field.name: field.description for field in selection.fields}
        pl.scan_parquet(parts, glob=False, low_memory=True).sink_parquet(
            path, row_group_size=50_000, metadata=descriptions
        )


def write_stata(conn: Connection, selection: Selection, path: Path, on_rows: OnRows) -> None:
    import pandas as pd

    parts: list[pl.DataFrame] = []

    def append(frame: pl.DataFrame) -> None:
        parts.append(frame)
        if sum(map(len, parts)) > STATA_ROWS:
            raise InputError(
                f"A Stata export is limited to {STATA_ROWS:,} rows. Narrow it with --country or --since, "
                "or use Parquet."
            )
        on_rows(frame.height)

    stream(conn, selection, append)
    frame = pl.concat(parts).rename(_stata_name)
    dates = {name: "td" if dtype == pl.Date else "tc" for name, dtype in frame.schema.items() if dtype.is_temporal()}
    long_texts = [
        name
        for name, dtype in frame.schema.items()
        if dtype == pl.String and (frame[name].str.len_bytes() > STATA_SHORT_TEXT).any()
    ]
    frame = frame.with_columns(
        pl.col(pl.String).fill_null(""),
        pl.col(pl.Boolean).cast(pl.Int8),
        pl.col(TIME).dt.replace_time_zone(None),
        pl.col(pl.Date).cast(pl.Datetime("us")),
    )
    pd.DataFrame({column.name: column.to_numpy() for column in frame}).to_stata(
        path,
        write_index=False,
        version=118,
        convert_dates=dates,  # type: ignore[arg-type]
        convert_strl=list(long_texts),
        data_label=f"Political Barometer: {selection.view}. Times are UTC.",
        variable_labels={_stata_name(field.name): field.description[:STATA_LABEL] for field in selection.fields},
    )


def _stata_name(name: str) -> str:
    return name if len(name) <= STATA_NAME else name.replace("polarization_", "pol_")[:STATA_NAME]


WRITERS = {"csv": write_csv, "parquet": write_parquet, "dta": write_stata}
