"""Importing one file of posts, inside the caller's transaction."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
import polars as pl
from sqlalchemy import Connection

from collector.pages import Page, load_pages
from collector.platforms.choosing import find_page
from collector.platforms.registry import PLATFORMS
from collector.posts.pages import PageMatcher
from collector.posts.reading import PostFile, PostOptions
from collector.posts.storing import PostStore
from collector.posts.uncounted import uncounted_notes
from collector.tables.chunks import PROBLEM, ROW
from db.connection import hold_lock
from db.errors import InputError
from db.frames import one_ahead
from db.records import Interval
from db.vocabulary import ENGAGEMENT

ROWS_SHOWN = 5


@dataclass
class PostReport:
    file: PostFile
    import_id: int = 0
    read: int = 0
    added: int = 0
    known: int = 0
    rejected: int = 0
    unknown_pages: Counter[str] = field(default_factory=Counter)
    intervals: list[Interval] = field(default_factory=list)
    first_rows: list[dict[str, Any]] = field(default_factory=list)  # as we read them
    problems: list[tuple[int, str]] = field(default_factory=list)  # of the first rejected rows
    notes: list[str] = field(default_factory=list)


# Called after each chunk, with its number of rows and those that were left out, as they stand in the file.
OnChunk = Callable[[int, pl.DataFrame], None]


def import_posts(conn: Connection, path: Path, options: PostOptions, now: datetime, on_chunk: OnChunk) -> PostReport:
    hold_lock(conn, "import")
    pages = load_pages(conn)
    file = PostFile(path, options, now)
    report = PostReport(file)
    store = None
    first_problem = None
    ends = []
    for cells, rows in one_ahead(file.chunks()):
        if store is None:
            matcher = _matcher(pages, file)
            stated = orjson.dumps(options, option=orjson.OPT_SORT_KEYS).decode()
            store = PostStore(
                conn, path, now, source=file.source, platform=file.platform, options=stated, sample=options.sample
            )
        rows = store.check(matcher.match(rows))
        good = rows.filter(pl.col(PROBLEM).is_null() & pl.col("page_id").is_not_null())
        added = store.add(good)
        ends.append(good.group_by("page_id").agg(first=pl.min("published_at"), last=pl.max("published_at")))
        report.added += added
        report.known += good.height - added
        report.first_rows = report.first_rows or _first_rows(good, pages)
        left_out = _tally(report, cells, rows)
        first_problem = first_problem or next(left_out.select(ROW, PROBLEM).iter_rows(), None)
        on_chunk(cells.height, left_out)
    if store is None or not report.added + report.known:
        cause = "row {}: {}".format(*first_problem) if first_problem else "none of its rows is a post"
        raise InputError(f"Nothing in {path} could be imported; {cause}.")
    report.intervals = store.finish(options.covers, report.rejected / report.read)
    report.import_id = store.import_id
    report.notes = file.notes + store.notes + uncounted_notes(conn, store.import_id, pl.concat(ends))
    return report


def _matcher(pages: Sequence[Page], file: PostFile) -> PageMatcher:
    """Only pages of the file's platform: a party often has one handle on several."""
    platform = PLATFORMS[file.platform]
    own = [page for page in pages if page.platform == platform.name]
    try:
        fallback = find_page(own, file.options.page) if file.options.page else None
    except InputError as error:
        raise InputError(f"{file.path} is read as posts on {platform.label} (see --platform). {error}") from None
    return PageMatcher(own, platform, fallback)


def _first_rows(good: pl.DataFrame, pages: Sequence[Page]) -> list[dict[str, Any]]:
    page = pl.col("page_id").replace_strict({page.page_id: page.label for page in pages}, return_dtype=pl.String)
    shown = [pl.col(ROW).alias("row"), page.alias("page"), "post_id", "published_at", *ENGAGEMENT, "text"]
    return good.head(ROWS_SHOWN).select(shown).to_dicts()


def _tally(report: PostReport, cells: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Count the rows that are left out, and return their cells with the reasons."""
    names_no_page = pl.col("page_id").is_null() & pl.col("unknown_page").is_null()
    rows = rows.with_columns(
        pl.col(PROBLEM).fill_null(pl.when(names_no_page).then(pl.lit("names no page; use --page")))
    )
    report.read += cells.height
    report.rejected += rows[PROBLEM].count()
    report.problems += rows.select(ROW, PROBLEM).drop_nulls().head(ROWS_SHOWN - len(report.problems)).rows()
    report.unknown_pages.update(rows.filter(pl.col(PROBLEM).is_null())["unknown_page"].drop_nulls())
    platform = PLATFORMS[report.file.platform].label
    unknown = pl.format(
        f"the page {{}} is unknown on {platform}; add it with `barometer import parties`", "unknown_page"
    )
    return cells.with_columns(rows.select(pl.coalesce(PROBLEM, unknown)).to_series()).drop_nulls(PROBLEM)
