"""A user's table, or one chunk of it, and the validator that turns its cells into typed columns.

Each typed column is a Series named after its field. It is NULL where the cell is blank or the file lacks the column.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from collector.tables.chunks import PROBLEM, REPEATED, ROW, column_key
from collector.tables.times import TimeReader
from collector.tables.values import Aliases, match_columns, read_counts, read_numbers, tidy
from db.errors import InputError
from db.frames import TIME

Row = dict[str, Any]
PLAIN_ID = r"^(?:[A-Za-z@_][!-~]*|[0-9][A-Za-z0-9_]*)$"
MOST_PROBLEMS_SHOWN = 50
LONGEST_CELL_SHOWN = 60


@dataclass
class Table:
    path: str  # as messages name the file
    cells: pl.DataFrame  # ROW, PROBLEM, and the file's own columns as text
    columns: dict[str, str]  # the file's column for each field that it has
    time_reader: TimeReader
    encoding: str | None = None  # None for a workbook or a Parquet file
    sets_aside: bool = False  # a bad row gets its reason in PROBLEM, instead of stopping the whole file

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    @property
    def height(self) -> int:
        return self.cells.height

    @property
    def row_numbers(self) -> pl.Series:
        return self.cells[ROW]

    @property
    def header(self) -> list[str]:
        return [name for name in self.cells.columns if not name.startswith("#")]

    @property
    def unread(self) -> list[str]:
        """The file's columns that no field took."""
        return [name for name in self.header if name not in self.columns.values()]

    def has(self, *names: str) -> bool:
        """Whether the file has all of these columns."""
        return {column_key(name) for name in names} <= {column_key(name) for name in self.header}

    def using(self, fields: Aliases, required: Sequence[str] = ()) -> "Table":
        """The same cells under other fields."""
        columns = match_columns(self.header, fields)
        if missing := [fields[field][0] for field in required if field not in columns]:
            listing = ", ".join(self.header)[:300]
            raise InputError(f"{self.path} has no column {', '.join(missing)}. Its columns are {listing}.")
        keys = [column_key(name) for name in self.header]
        self._refuse_repeated([name for name in columns.values() if keys.count(column_key(name)) > 1])
        return replace(self, columns=columns)

    def rest(self) -> "Table":
        """For a wide table: each column that no field took becomes a field under its own name."""
        self._refuse_repeated([name for name in self.unread if name.endswith(REPEATED)])
        return replace(self, columns={name: name for name in self.unread})

    def filter(self, keep: pl.Series) -> "Table":
        return replace(self, cells=self.cells.filter(keep))

    def rows(self, *columns: pl.Series) -> list[Row]:
        """These typed columns row by row, each row with its number under ROW."""
        return pl.DataFrame([self.row_numbers, *columns]).to_dicts()

    def text(self, field: str) -> pl.Series:
        """Trimmed, and NULL only where it is empty: a person or an account may be called "NA"."""
        if field not in self.columns:
            return pl.repeat(None, self.height, dtype=pl.String, eager=True).alias(field)
        return self.cells[self.columns[field]].str.strip_chars().replace("", None).alias(field)

    def names(self, field: str) -> pl.Series:
        """Like `text`, with one space between words, and each accent joined to its letter."""
        words = self.text(field).str.replace_all(r"[\s\x00]+", " ").str.strip_chars().replace("", None)
        return words.str.normalize("NFC")

    def values(self, field: str) -> pl.Series:
        """Like `text`, and NULL also where the cell says that there is nothing, as in "n/a"."""
        if field not in self.columns:
            return self.text(field)
        return self.cells[self.columns[field]].to_frame("cell").select(tidy(pl.col("cell"))).to_series().alias(field)

    def ids(self, field: str, *, fold: bool = True) -> pl.Series:
        """In one letter case, and without the .0 that a column of numbers gets."""
        if field in self and self.cells[self.columns[field]].str.contains(PLAIN_ID).fill_null(False).all():
            ids = self.cells[self.columns[field]].alias(field)  # the usual case, which needs no cleaning
            return ids.str.to_lowercase() if fold else ids
        ids = self.text(field).str.normalize("NFC")
        if fold:
            ids = ids.str.to_lowercase()
        ids = ids.str.replace(r"^(\d+)[.,]0+$", "$1")
        self.refuse(field, ids.str.contains(r"^\d[.,]\d+[eE]\+\d+$"), "a spreadsheet has rounded it; format it as text")
        return ids

    def choices(self, field: str, meanings: Mapping[str, Any], remedy: str | None = None) -> pl.Series:
        """What each cell means. The keys of `meanings` are in lower case, and 1.0 counts as 1."""
        words = self.values(field).str.to_lowercase().str.replace("\u2212", "-")
        words = words.str.replace(r"^'?\+?(-?\d+)(?:[.,]0+)?$", "$1").str.replace(r"^(\d+),(\d+)$", "$1.$2")
        dtype = pl.Series(list(meanings.values())).dtype
        chosen = words.replace_strict(dict(meanings), default=None, return_dtype=dtype)
        self.refuse(field, chosen.is_null() & words.is_not_null(), remedy or f"write one of {', '.join(meanings)}")
        return chosen

    def times(self, field: str, *, required: bool = False) -> pl.Series:
        if required:
            self.refuse(field, self.values(field).is_null(), "write a time such as 2027-01-31 18:30")
        remedy = "write a time such as 2027-01-31 18:30, and none that the clocks skipped"
        return self._times(field, self.time_reader.read, remedy).cast(TIME)

    def days(self, field: str) -> pl.Series:
        """The date as it is written, which no time zone moves to the day before."""
        return self._times(field, self.time_reader.read_days, "write a date such as 2027-01-31").cast(pl.Date)

    def counts(self, field: str) -> pl.Series:
        return self.counts_and_rounding(field)[0]

    def counts_and_rounding(self, field: str) -> tuple[pl.Series, pl.Series]:
        """The counts, and which of them the file has rounded, as in 1.2K."""
        counts = read_counts(self.cells[self.columns[field]] if field in self else self.text(field))
        self.refuse(field, counts["bad"], "give a whole number")
        return counts["value"].alias(field), counts["rounded"]

    def numbers(self, field: str, low: float, high: float) -> pl.Series:
        cells = self.values(field)
        numbers = read_numbers(cells)
        is_bad = cells.is_not_null() & ~numbers.is_between(low, high).fill_null(False)
        remedy = f"give a number from {low:g} to {high:g}"
        if high >= 1000:
            # Among whole numbers, 1,300 may be a thousand and more, or one and a bit.
            is_grouped = cells.str.contains(r"^[1-9]\d?\d?[.,]\d{3}$")
            is_whole = cells.str.contains(r"^\d{1,3}$")
            if is_whole.any() and (is_grouped | is_whole).all():
                is_bad |= is_grouped.fill_null(False)
            remedy += ", without a sign for thousands"
        self.refuse(field, is_bad, remedy)
        return numbers

    def require(self, *fields: str) -> None:
        for field in fields:
            self.refuse(field, self.text(field).is_null(), "fill it in")

    def refuse(self, field: str, is_bad: pl.Series, remedy: str) -> None:
        if not is_bad.any():
            return
        cell = ("'" + self.text(field).str.head(LONGEST_CELL_SHOWN).str.replace_all(r"\s", " ") + "'").fill_null(
            "empty"
        )
        column = self.columns.get(field, field).lstrip("#")
        reasons = pl.select(pl.when(is_bad).then(f"{column} is " + cell + f"; {remedy}")).to_series()
        if self.sets_aside:
            self.cells = self.cells.with_columns(pl.col(PROBLEM).fill_null(reasons))
        else:
            first = reasons.is_not_null().arg_true()[0]
            raise InputError(f"{self.path}, row {self.row_numbers[first]}: {reasons[first]}.")

    def refuse_rows(self, problems: Iterable[tuple[int, str]]) -> None:
        """Refuse the file with all of these rows' problems at once, if there are any. Each is said once."""
        rows_with: dict[str, list[int]] = defaultdict(list)
        for number, problem in problems:
            rows_with[problem].append(number)
        lines = [f"{_which(numbers)}: {problem}." for problem, numbers in rows_with.items()]
        if len(lines) == 1:
            raise InputError(f"{self.path}, {lines[0]} Nothing was imported.")
        if lines:
            shown = lines[:MOST_PROBLEMS_SHOWN] + ["And so on."] * (len(lines) > MOST_PROBLEMS_SHOWN)
            raise InputError("\n  ".join([f"{self.path} has {len(lines)} problems. Nothing was imported.", *shown]))

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}. Nothing was imported.")

    @contextmanager
    def at(self, row: Row) -> Iterator[None]:
        """Name the file and the row in any ValueError."""
        try:
            yield
        except ValueError as error:
            raise InputError(f"{self.path}, row {row[ROW]}: {error}. Nothing was imported.") from None

    def _times(self, field: str, read: Callable[[pl.Series, pl.Series], pl.Series], remedy: str) -> pl.Series:
        cells = self.values(field)
        if not cells.count():
            return cells.cast(TIME)
        times = read(cells, self.row_numbers)
        self.refuse(field, times.is_null() & cells.is_not_null(), remedy)
        return times.alias(field)

    def _refuse_repeated(self, names: Sequence[str]) -> None:
        if names:
            raise InputError(f"{self.path} has two columns named {names[0].rstrip(REPEATED)}. Rename or remove one.")


def _which(numbers: Sequence[int]) -> str:
    return f"row {numbers[0]}" if len(numbers) == 1 else f"row {numbers[0]} and {len(numbers) - 1} more"
