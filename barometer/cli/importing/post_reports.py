"""Importing files of posts, and reporting it."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from barometer.cli.importing.notes import NOTHING_WRITTEN
from barometer.output import csv_cell, print_table, progress, say
from barometer.service import Service
from collector.posts.importing import PostReport, import_posts
from collector.posts.reading import PostFile, PostOptions
from collector.tables.chunks import PROBLEM, ROW
from db.errors import InputError
from db.vocabulary import ENGAGEMENT

LONGEST_TEXT_SHOWN = 60


class LeftOut:
    """Writes the rows that were not imported to a file, as they stood, with their reasons."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.rows = 0
        self.columns: list[str] = []

    def add(self, rows: pl.DataFrame) -> None:
        if self.path and rows.height:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            with self.path.open("a" if self.rows else "w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                if rows.columns != self.columns:  # JSON records may bring new fields
                    self.columns = rows.columns
                    writer.writerow(["rejected_row", "rejected_because", *map(csv_cell, rows.columns[2:])])
                writer.writerows(
                    map(csv_cell, row) for row in rows.select(ROW, PROBLEM, pl.exclude(ROW, PROBLEM)).rows()
                )
        self.rows += rows.height


def import_and_report(
    service: Service, paths: Sequence[Path], options: PostOptions, *, dry_run: bool, as_json: bool
) -> int:
    """Each file is one transaction, and a bad one does not stop the others. Returns the exit status."""
    rows = []
    status = 0
    for path in paths:
        try:
            report = _import_file(service, path, options, dry_run)
        except InputError as error:
            say(str(error))
            status = 1
            continue
        row = _row(path, report, dry_run)
        rows.append(row | _details(report) if as_json else row)
        if report.rejected:
            status = 1
    if not rows:
        return InputError.exit_status
    print_table(list(rows[0]), [list(row.values()) for row in rows], as_json=as_json)
    say(NOTHING_WRITTEN if dry_run else "Run `barometer etl` to update the results.")
    return status


def _import_file(service: Service, path: Path, options: PostOptions, dry_run: bool) -> PostReport:
    now = service.clock.now()
    home = service.settings.home.expanduser()
    left_out = LeftOut(None if dry_run else home / "rejected" / f"{path.name}.{now:%Y%m%dT%H%M%S}.csv")
    read = 0
    with service.engine.connect() as conn, progress(f"Reading {path.name}") as update:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)

        def on_chunk(rows: int, rejected: pl.DataFrame) -> None:
            nonlocal read
            read += rows
            update(read)
            left_out.add(rejected)

        report = import_posts(conn, path, options, now, on_chunk)
        if not dry_run:
            conn.commit()
    _say_how_it_was_read(report.file)
    if dry_run:
        _say_first_rows(report)
    for row, problem in report.problems:
        say(f"{path}, row {row}: {problem}.")
    if report.unknown_pages:
        pages = ", ".join(f"{name} ({rows} rows)" for name, rows in report.unknown_pages.most_common(20))
        say(f"{path}: unknown pages: {pages}. Add them with `barometer import parties`, then import it again.")
    if left_out.rows and left_out.path:
        say(f"The {left_out.rows} rows that were left out are in {left_out.path}, with their reasons.")
    for note in report.notes:
        say(f"{path}: {note}")
    return report


def _say_how_it_was_read(file: PostFile) -> None:
    encoding = f", in {file.encoding}" if file.encoding else ""
    say(f"{file.path}: read as {file.source} from {file.platform}{encoding}.")
    say("  Used: " + ", ".join(f"{field}={' + '.join(columns)}" for field, columns in file.columns.items()))
    if file.unread:
        say("  Not read: " + ", ".join(file.unread)[:2000])


def _say_first_rows(report: PostReport) -> None:
    for row in report.first_rows:
        counts = ", ".join(f"{'unknown' if row[name] is None else row[name]} {name}" for name in ENGAGEMENT)
        text = repr(row["text"][:LONGEST_TEXT_SHOWN]) if row["text"] else "no text"
        say(f"  Row {row['row']}: {row['page']}, {row['post_id']}, {row['published_at']:%F %T} UTC, {counts}, {text}")


def _row(path: Path, report: PostReport, dry_run: bool) -> dict[str, Any]:
    return {
        "file": str(path),
        "import_id": None if dry_run else report.import_id,
        "format": report.file.source,
        "read": report.read,
        "added": report.added,
        "known": report.known,
        "rejected": report.rejected,
        "unknown_page": report.unknown_pages.total(),
        "covers_from": min((interval.start for interval in report.intervals), default=None),
        "covers_until": max((interval.end for interval in report.intervals), default=None),
        "platform": report.file.platform,
        "encoding": report.file.encoding,
    }


def _details(report: PostReport) -> dict[str, Any]:
    """Only for JSON; people get them on standard error."""
    return {"columns": report.file.columns, "unread": report.file.unread, "first_rows": report.first_rows}
