"""Dates and times in files. Nothing is guessed: an ambiguous column stops the import and names the option."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from zoneinfo import available_timezones

import polars as pl

from collector.tables.values import tidy
from db.errors import InputError
from db.frames import TIME

# Only abbreviations that mean one thing in the exports that we read. CST is the American one there.
ZONE_HOURS = {
    **dict.fromkeys(["Z", "UTC", "GMT", "WET"], 0),
    **{"WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
CLOCK = (
    r"^(?P<date>.*?)(?:(?:[T,\s]|\sAT\s)+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?P<half>[AP]M)?\s*(?P<zone>[A-Z]{1,5})?\s*(?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>\d\d)?)?)?$"
)
DATE_SHAPES = {
    "ymd": r"^(?P<y>(?:19|20)\d\d)(?:[-/.]\s?|\s)(?P<m>\d\d?)(?:[-/.]\s?|\s)(?P<d>\d\d?)\.?$",
    "compact": r"^(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:[.,]0*)?$",
    "dotted": r"^(?P<d>\d\d?)\.\s?(?P<m>\d\d?)\.\s?(?P<y>\d{4}|\d\d)$",
    "slashed": r"^(?P<d>\d\d?)[-/](?P<m>\d\d?)[-/](?P<y>\d{4}|\d\d)$",
    "day_name": r"^(?:[A-Z]+,?\s)?(?P<d>\d\d?)(?:ST|ND|RD|TH|\.)?[-\s](?P<m>[A-Z]+)[-.,\s]+(?P<y>\d{4}|\d\d)$",
    "name_day": r"^(?:[A-Z]+,?\s)?(?P<m>[A-Z]+)\.?\s(?P<d>\d\d?)(?:ST|ND|RD|TH)?,?\s(?P<y>\d{4})$",
}
ISO_WITH_ZONE = r"^(19|20)\d\d-\d\d-\d\dT\d\d:\d\d:[0-5]\d(Z|[+-]\d\d:?\d\d)$"
SPREADSHEET_DAYS_TO_1970 = 25_569
EARLIEST_SHORT_YEAR = 1945  # a year of two digits is in the hundred years from here


@dataclass
class TimeReader:
    where: str  # the file and column, for messages
    timezone: str | None = None
    day_first: bool | None = None  # once learnt from a value, it holds for the rest of the file
    needs_zone: bool = True

    def read(self, cells: pl.Series, rows: pl.Series) -> pl.Series:
        """UTC times, and NULL for what is not a time."""
        if cells.str.contains(ISO_WITH_ZONE).all():  # the usual case, which is several times faster
            return cells.str.to_datetime("%Y-%m-%dT%H:%M:%S%#z", time_unit="us", time_zone="UTC", strict=False)
        return self._read_distinct(cells, rows, self._in_utc)

    def read_days(self, cells: pl.Series, rows: pl.Series) -> pl.Series:
        """The dates as they are written, whatever zone follows them. NULL for what is not a date."""
        return self._read_distinct(cells, rows, lambda _: (pl.col("seconds") // 86_400).cast(pl.Date))

    def _read_distinct(self, cells: pl.Series, rows: pl.Series, value: Callable[[pl.DataFrame], pl.Expr]) -> pl.Series:
        given = pl.DataFrame({"cell": cells, "row": rows})
        distinct = given.unique("cell", keep="first", maintain_order=True)
        clocks = self._read_spelled(distinct)
        values = distinct.select("cell", value=clocks.select(value(clocks)).to_series())
        return given.join(values, on="cell", how="left", maintain_order="left")["value"].alias("time")

    def _read_spelled(self, cells: pl.DataFrame) -> pl.DataFrame:
        """With `seconds` since 1970 by the file's own clock, and that clock's `offset` where the cell states it."""
        frame = cells.select("row", text=tidy(pl.col("cell")).str.to_uppercase())
        frame = frame.with_columns(pl.col("text").str.extract_groups(CLOCK).struct.unnest())
        dates = self._read_dates(frame.select("date", "row").unique("date", keep="first", maintain_order=True))
        frame = frame.join(dates, on="date", how="left", maintain_order="left")

        number = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
        unix = pl.when(number.is_between(1e9, 5e9)).then(number).when(number.is_between(1e12, 5e12)).then(number / 1e3)
        serial = pl.when(number.is_between(10_000, 80_000)).then((number - SPREADSHEET_DAYS_TO_1970) * 86_400)
        return frame.with_columns(
            seconds=pl.coalesce(unix.floor(), _typed_seconds(), serial.round()).cast(pl.Int64),
            offset=pl.when(unix.is_not_null()).then(0).otherwise(_stated_offset()),
        )

    def _in_utc(self, frame: pl.DataFrame) -> pl.Expr:
        in_stated_zone = ((pl.col("seconds") - pl.col("offset")) * 1_000_000).cast(TIME)
        return pl.coalesce(in_stated_zone, self._localise(frame))

    def _localise(self, frame: pl.DataFrame) -> pl.Expr:
        local = (pl.col("seconds") * 1_000_000).cast(pl.Datetime("us"))
        naive = frame.filter(pl.col("seconds").is_not_null() & pl.col("offset").is_null())
        if self.timezone is None and self.needs_zone and naive.height:
            raise InputError(
                f"{self.where}, row {naive['row'][0]}: {naive['text'][0]!r} has no time zone that we know. "
                "Name the file's zone, as in --timezone Europe/Berlin or --timezone UTC-5."
            )
        zone = read_zone(self.timezone or "UTC")
        if isinstance(zone, int):
            return (local - pl.duration(minutes=zone)).cast(TIME)
        # In the hour that repeats when clocks go back, the first is taken.
        return local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").cast(TIME)

    def _read_dates(self, dates: pl.DataFrame) -> pl.DataFrame:
        found = []
        for shape, pattern in DATE_SHAPES.items():
            parts = dates.with_columns(pl.col("date").str.extract_groups(pattern).struct.unnest()).drop_nulls("y")
            month = pl.coalesce(
                pl.col("m").cast(pl.Int32, strict=False),
                pl.col("m").str.to_lowercase().replace_strict(MONTH_NUMBERS, default=None, return_dtype=pl.Int32),
            )
            parts = parts.select("date", "row", pl.col("y", "d").cast(pl.Int32, strict=False), m=month)
            if shape == "slashed" and not self._is_day_first(parts):
                parts = parts.with_columns(d="m", m="d")
            with_century = EARLIEST_SHORT_YEAR + (pl.col("y") - EARLIEST_SHORT_YEAR) % 100
            year = pl.when(pl.col("y") < 100).then(with_century).otherwise("y")
            found.append(
                parts.select("date", day=pl.format("{}-{}-{}", year, "m", "d").str.to_date("%F", strict=False))
            )
        return pl.concat(found)

    def _is_day_first(self, parts: pl.DataFrame) -> bool:
        unclear = parts.filter(pl.col("d") != pl.col("m"))
        if self.day_first is None and unclear.height:
            days = (parts["d"] > 12).any()
            months = (parts["m"] > 12).any()
            if days == months:
                raise InputError(
                    f"{self.where}, row {unclear['row'][0]}: {unclear['date'][0]} can be read day first or "
                    "month first. Say which with --day-first or --month-first."
                )
            self.day_first = days
        return self.day_first is not False


def _part(name: str) -> pl.Expr:
    """One of CLOCK's numbers, which is 0 where it is left out."""
    return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)


def _typed_seconds() -> pl.Expr:
    """Since 1970, by the file's own clock."""
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(_part("hour")).otherwise(_part("hour") % 12 + 12 * (half == "PM"))
    is_a_time = (hour < 24) & (_part("minute") < 60) & (_part("second") < 61)
    midnight = pl.col("day").cast(pl.Int64) * 86_400
    return pl.when(is_a_time).then(midnight + hour * 3600 + _part("minute") * 60 + _part("second"))


def _stated_offset() -> pl.Expr:
    """Seconds east of Greenwich, from a number or a zone's abbreviation."""
    size = _part("hours") * 3600 + _part("minutes") * 60
    named = pl.col("zone").replace_strict(ZONE_HOURS, default=None, return_dtype=pl.Int64) * 3600
    return pl.when(sign="+").then(size).when(sign="-").then(-size).otherwise(named)


def read_zone(name: str) -> str | int:
    """An IANA zone, or minutes east of Greenwich."""
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.strip().upper()):
        return int(offset[1] + "1") * (int(offset[2]) * 60 + int(offset[3] or 0))
    if name.upper() == "UTC":
        return 0
    for zone in available_timezones():
        if zone.lower() == name.strip().lower():
            return zone
    raise InputError(f"Unknown time zone {name!r}. Use a name such as Europe/Berlin, or an offset such as UTC-5.")
