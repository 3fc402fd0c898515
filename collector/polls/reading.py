"""Reading a file of polls: Europe Elects' own, or any table with a column or a row for each party."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from collector.polls import columns
from collector.polls.areas import Area, area_of_file
from collector.polls.shares import long_shares, read_wide_shares, tidy_shares
from collector.reference.countries import country_code
from collector.tables.chunks import PROBLEM, ROW
from collector.tables.reading import read_table
from collector.tables.spelling import Spelling
from collector.tables.table import Table

EUROPE_ELECTS = "europe-elects"
MOST_ROWS = 500_000  # a long table of all of Europe Elects' polls has about a third of that
EARLIEST_POLL = date(1935, 1, 1)
SMALLEST_SAMPLE = 50
LARGEST_SAMPLE = 10_000_000

# What tells one poll from another. Rows that agree on all of it are scenarios of one poll.
IDENTITY = {
    "country": pl.String,
    "region": pl.String,
    "pollster": pl.String,
    "commissioner": pl.String,
    "fieldwork_start": pl.Date,
    "fieldwork_end": pl.Date,
    "published_on": pl.Date,
    "scope": pl.String,
    "sample_size": pl.Int64,
}
POLL_FRAME = {**IDENTITY, "scenario": pl.Int64, "shares": pl.String}  # shares is a JSON object, by column name


@dataclass(frozen=True)
class PollOptions:
    countries: Collection[str]  # those that we have parties for
    area: Area | None = None
    spelling: Spelling = field(default_factory=Spelling)
    ignored: Sequence[str] = ()  # columns that are no party


@dataclass(frozen=True)
class PollFile:
    source: str
    polls: pl.DataFrame  # POLL_FRAME
    notes: list[str]


def read_polls(path: Path, options: PollOptions) -> PollFile:
    table = read_table(path, {}, options.spelling, or_else=[columns.LONG], most_rows=MOST_ROWS)
    if not table.has(*columns.EUROPE_ELECTS_MARKS):
        return _read(table.using(columns.fields_for(table)), "table", options.area, options)
    table = table.using(columns.EUROPE_ELECTS)
    last_cells = table.cells[table.header[-1]]
    if last_cells[-1] is None and last_cells.null_count() == 1:
        table.refuse_rows([(table.row_numbers[-1], "the file ends in the middle of this row; download it again")])
    named = area_of_file(path.name, options.countries)
    if named and options.area and named.country != options.area.country:
        raise table.refusal(f"it is named for {named}, but --country says {options.area}; rename it or leave that out")
    area = options.area if options.area and options.area.region else named or options.area
    return _read(table, EUROPE_ELECTS, area, options)


def read_download(path: Path, url: str, area: Area) -> PollFile:
    """Nobody can correct a row of the host's file, so a bad row is left out and named instead of refusing them all."""
    table = read_table(path, columns.EUROPE_ELECTS, Spelling("utf-8"), shown_as=url)
    if not table.has(*columns.EUROPE_ELECTS_MARKS):
        raise table.refusal("it does not have the columns of Europe Elects' files")
    if not table.cells[table.header[-1]][-1]:
        raise table.refusal("it ends in the middle of a row")
    table.sets_aside = True
    return _read(table, EUROPE_ELECTS, area, PollOptions([area.country]))


def _read(table: Table, source: str, area: Area | None, options: PollOptions) -> PollFile:
    notes: list[str] = []
    rows = _describe_rows(table, source, notes)
    rows = rows.with_columns(_countries(table, area, options), _regions(table, area))
    if "share" in table:
        shares = long_shares(table, rows, list(IDENTITY))
    else:
        shares = read_wide_shares(table, options.ignored, notes)
    reported = tidy_shares(table, shares, options.ignored, notes)
    problems = table.cells.drop_nulls(PROBLEM)
    if problems.height:
        notes.append(f"Rows left out: {problems.height}. In row {problems[ROW][0]}, {problems[PROBLEM][0]}")
    polls = rows.join(problems, on=ROW, how="anti").join(reported, on=ROW).sort(ROW)
    if area:
        polls = polls.filter(country=area.country)
    if polls.is_empty():
        raise table.refusal(f"it has no poll with a party's share{f' in {area}' if area else ''}")
    polls = polls.with_columns(scenario=pl.int_range(1, pl.len() + 1).over(list(IDENTITY)))
    return PollFile(source, polls.select(list(POLL_FRAME)).cast(pl.Schema(POLL_FRAME)), notes)


def _describe_rows(table: Table, source: str, notes: list[str]) -> pl.DataFrame:
    """Each row's pollster, dates, scope and sample."""
    date_fields = [name for name in ("fieldwork_end", "fieldwork_start", "published_on") if name in table]
    if not date_fields:
        raise table.refusal(f"it has no column fieldwork_end or date; its columns are {', '.join(table.header)[:300]}")
    start = table.days("fieldwork_start")
    end = table.days("fieldwork_end")
    published = table.days("published_on")
    table.refuse(date_fields[0], start.is_null() & end.is_null() & published.is_null(), "give the poll a date")
    for days in (start, end, published):
        table.refuse(days.name, days < EARLIEST_POLL, f"polls begin in {EARLIEST_POLL.year}; check the year")
    is_reversed = (start > end).fill_null(False)
    if source != EUROPE_ELECTS:
        table.refuse("fieldwork_start", is_reversed, "that is after the end of fieldwork")
    elif is_reversed.any():
        notes.append(f"Polls that end before they start, and count from their later date: {is_reversed.sum()}")
    table.refuse("published_on", (published < end.fill_null(start)).fill_null(False), "that is before the fieldwork")
    sample = table.counts("sample_size").replace(0, None)
    is_odd = ~sample.is_between(SMALLEST_SAMPLE, LARGEST_SAMPLE).fill_null(True)
    table.refuse("sample_size", is_odd, "give the number of people interviewed, or leave it empty")
    return pl.DataFrame([table.row_numbers, start, published, sample]).with_columns(
        fieldwork_end=pl.when(start.is_null()).then(end.fill_null(published)).otherwise(end),
        pollster=table.names("pollster").fill_null("unknown"),
        commissioner=table.values("commissioner"),
        scope=_scopes(table, source),
        source_id=table.ids("poll_id"),
    )


def _scopes(table: Table, source: str) -> pl.Series:
    if source == EUROPE_ELECTS:
        words = table.values("scope").str.to_lowercase().fill_null("national")
        return words.replace_strict(columns.SCOPES, default="other")
    return table.choices("scope", columns.SCOPES).fill_null("national")


def _countries(table: Table, area: Area | None, options: PollOptions) -> pl.Series:
    if "country" not in table:
        if area is None:
            raise table.refusal("it does not say which country it is about; add --country, such as --country DE")
        return pl.repeat(area.country, table.height, eager=True).alias("country")
    table.require("country")
    written = table.names("country")
    codes = {}
    for name in written.unique():
        try:
            codes[name] = country_code(name)
        except ValueError:
            table.refuse("country", written == name, "give the country's two-letter code, such as DE")
    countries = written.replace_strict(codes)
    if area is None:
        remedy = "add that country's parties with `barometer import parties` first, or choose another with --country"
        table.refuse("country", ~countries.is_in(list(options.countries)), remedy)
    return countries


def _regions(table: Table, area: Area | None) -> pl.Series:
    regions = table.values("region").str.to_uppercase().replace(columns.REGIONS)
    return regions.fill_null(area.region) if area and area.region else regions
