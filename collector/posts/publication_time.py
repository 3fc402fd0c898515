"""Which columns say when a post was published. An exact time is always preferred to a date alone."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

import polars as pl

from collector.tables.table import Table
from collector.tables.times import TimeReader
from collector.tables.values import tidy

SAMPLE_ROWS = 200
EXACT = r"\S.*[T\s]\d\d?:\d\d|^\d{10}(\d{3})?([.,]\d+)?$|^\d{5}[.,]\d*[1-9]"  # typed, Unix, or a spreadsheet's number
CLOCK_ALONE = r"(?i)^\d\d?:\d\d(:\d\d)?([.,]\d+)?\s*[a-z ]{0,8}([+-][\d:]+)?$"
NAMES_A_CLOCK = re.compile("time|hour|zeit|heure|hora|tijd", re.IGNORECASE)
NAMES_ANOTHER_EVENT = re.compile(
    "updat|modif|edit|scrap|collect|fetch|read|query|export|refresh|view|watch", re.IGNORECASE
)


def time_columns(
    table: Table, candidates: Mapping[str, Sequence[str]], others: Sequence[str], *, is_mapped: bool
) -> dict[str, str]:
    """The column of `published_at` and, if that has only dates, of `time_of_day`. No field took the `others`."""
    named = candidates["published_at"]
    if exact := [column for column in named if _holds(table, column, EXACT)]:
        return {"published_at": exact[0]}
    if not named:
        return {}
    date = next((column for column in named if _sample(table, column).count()), named[0])
    others = [column for column in others if column != date and not NAMES_ANOTHER_EVENT.search(column)]
    for column in [*candidates["time_of_day"], *filter(NAMES_A_CLOCK.search, others)]:
        if _holds(table, column, CLOCK_ALONE):
            return {"published_at": date, "time_of_day": column}
    if is_mapped:
        return {"published_at": date}
    for column in others:
        if _holds(table, column, EXACT) and _falls_on_the_dates(table, column, date):
            return {"published_at": column}
    return {"published_at": date}


def has_only_dates(table: Table) -> bool:
    return "time_of_day" not in table and not _holds(table, table.columns["published_at"], EXACT)


def _sample(table: Table, column: str) -> pl.Series:
    return table.cells.head(SAMPLE_ROWS).select(tidy(pl.col(column))).to_series()


def _holds(table: Table, column: str, pattern: str) -> bool:
    fits = _sample(table, column).drop_nulls().str.contains(pattern)
    return fits.sum() * 2 > len(fits)


def _falls_on_the_dates(table: Table, column: str, date: str) -> bool:
    """Give or take the hours by which two zones differ."""
    rows = table.row_numbers.head(SAMPLE_ROWS)
    for day_first in (True, False):
        reader = TimeReader(table.path, day_first=day_first, needs_zone=False)
        after_midnight = reader.read(_sample(table, column), rows) - reader.read(_sample(table, date), rows)
        is_near = after_midnight.is_between(timedelta(hours=-14), timedelta(hours=38))
        if is_near.count() and is_near.all():
            return True
    return False
