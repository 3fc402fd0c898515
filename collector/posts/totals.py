"""Pages' totals by period, for training models where single posts are not to be had."""

import hashlib
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from collector.pages import load_pages
from collector.platforms.registry import PLATFORMS
from collector.posts.pages import PageMatcher
from collector.tables.reading import read_table
from collector.tables.spelling import Spelling
from collector.tables.table import Row, Table
from db import writer
from db.connection import hold_lock, run
from db.frames import write_frame
from db.records import Batch
from db.vocabulary import MODELLED

COUNTS = ["posts", "reactions", "likes", "comments", "shares"]
COLUMNS = {
    "page": ["handle", "facebook", "page", "page_url", "url", "facebook_id", "page_id"],
    "year": ["year"],
    "first_day": ["first_day", "start", "from", "since"],
    "last_day": ["last_day", "end", "to", "until"],
    **{count: [count, f"total_{count}", f"{count}_total", f"num_{count}"] for count in COUNTS},
}


def import_totals(conn: Connection, path: Path, spelling: Spelling, now: datetime) -> list[str]:
    """Importing a file again replaces it, which picks up the pages that have been added since."""
    table = read_table(path, COLUMNS, spelling, required=["page", "posts"])
    matcher = PageMatcher(load_pages(conn, platform=MODELLED), PLATFORMS[MODELLED])
    named = table.values("page").fill_null("(blank)")
    page_ids = pl.Series("page_id", [page and page.page_id for page in map(matcher.look_up, named)], pl.Int32)
    if not page_ids.count():
        raise table.refusal("none of its pages is known; add them with `barometer import parties`")
    totals = _read_totals(table.filter(page_ids.is_not_null()), page_ids.drop_nulls())

    hold_lock(conn, "import")
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    run(conn, "UPDATE core.batches SET retired = 'superseded' WHERE file_digest = %(d)s AND retired IS NULL", d=digest)
    batch = Batch(
        platform=MODELLED, source="totals", route="file", started_at=now, target=path.name, file_digest=digest
    )
    write_frame(conn, "core.page_totals", totals.with_columns(batch_id=writer.open_batch(conn, batch)))

    notes = [f"{totals.height} totals of {totals['page_id'].n_unique()} pages imported"]
    if unknown := Counter(named.filter(page_ids.is_null())):
        notes.append(
            f"{unknown.total()} rows of {len(unknown)} unknown pages were left out: {', '.join(unknown)[:200]}"
        )
    return notes


def _read_totals(table: Table, page_ids: pl.Series) -> pl.DataFrame:
    periods = []
    for row in table.rows(table.numbers("year", 2004, 2100), table.days("first_day"), table.days("last_day")):
        with table.at(row):
            periods.append(_period(row))
    totals = pl.DataFrame(periods, schema=["starts_on", "ends_on"], orient="row")
    totals = totals.with_columns(page_ids, *map(table.counts, COUNTS))
    table.refuse("posts", totals["posts"].is_null(), "give a whole number")
    is_first = totals.select(pl.struct("page_id", "starts_on").is_first_distinct()).to_series()
    table.refuse("page", ~is_first, "it has another row for this period")
    return totals


def _period(row: Row) -> tuple[date, date]:
    if row["first_day"] and row["last_day"] and row["first_day"] <= row["last_day"]:
        return row["first_day"], row["last_day"] + timedelta(days=1)
    if row["year"] is None:
        raise ValueError("a row needs a year, or a first_day and a later last_day")
    year = int(row["year"])
    return date(year, 1, 1), date(year + 1, 1, 1)
