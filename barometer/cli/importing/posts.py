"""Importing posts and pages' totals."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from barometer.cli.importing.notes import say_notes
from barometer.cli.options import DayFirst, DryRun, Encoding, Json, Platform, midnight
from db.errors import InputError

app = typer.Typer()


@app.command(epilog="Example: barometer import posts archive.csv --timezone Europe/Berlin")
def posts(
    files: Annotated[
        list[Path], typer.Argument(help="Exports, or tables as CSV, XLSX, JSON or Parquet; may be gzipped.")
    ],
    timezone: Annotated[str | None, typer.Option(help="The zone of times that name none.")] = None,
    page: Annotated[
        str | None, typer.Option(help="The page of rows that name no known one: a handle, id or URL.")
    ] = None,
    mapped: Annotated[
        list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field. Repeatable.")
    ] = None,
    covers: Annotated[
        str | None,
        typer.Option(metavar="FIRST..LAST", help="The days (UTC) for which the file has all of its pages' posts."),
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="The file has only some posts, so it covers nothing.")
    ] = False,
    without_counts: Annotated[
        bool, typer.Option("--without-counts", help="Import a file that has no reactions or other counts.")
    ] = False,
    platform: Platform = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Import posts with their counts."""
    from barometer.cli.importing.post_reports import import_and_report
    from barometer.service import Service
    from collector.posts.reading import PostOptions

    columns = _columns_by_field(mapped or [])
    period = _period(covers) if covers else None
    if period and (sample or period[0] >= period[1]):
        raise InputError("--covers needs its first day before its last, and cannot go with --sample.")
    options = PostOptions(timezone, day_first, encoding, page, columns, period, sample, platform, without_counts)
    raise typer.Exit(import_and_report(Service(), files, options, dry_run=dry_run, as_json=as_json))


@app.command(epilog="Example: barometer import totals yearly_totals.csv")
def totals(file: Path, day_first: DayFirst = None, encoding: Encoding = None, dry_run: DryRun = False) -> None:
    """Import pages' totals, for `fit` and `validate`: handle,year,posts and any of reactions,likes,comments,shares."""
    from barometer.service import Service
    from collector.posts.totals import import_totals
    from collector.tables.spelling import Spelling

    service = Service()
    with service.engine.connect() as conn:
        notes = import_totals(conn, file, Spelling(encoding, day_first), service.clock.now())
        if not dry_run:
            conn.commit()
    say_notes(notes, dry_run=dry_run)


def _columns_by_field(pairs: list[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        if "=" not in pair:
            raise InputError("Write --map as FIELD=COLUMN, for example --map published_at=Datum.")
        field, _, column = pair.partition("=")
        columns[field.strip().lower()] = column
    return columns


def _period(covers: str) -> tuple[datetime, datetime]:
    first, _, last = covers.partition("..")
    start = midnight(first, "The first day of --covers FIRST..LAST")
    end = midnight(last, "The last day of --covers FIRST..LAST") + timedelta(days=1)
    return start, end
