"""Importing vote-intention polls."""

from pathlib import Path
from typing import Annotated

import typer

from barometer.cli.importing.notes import say_notes
from barometer.cli.options import DayFirst, DryRun, Encoding
from barometer.output import progress
from db.errors import InputError

DOWNLOAD = "europe-elects"

app = typer.Typer()


@app.command(epilog="Example: barometer import polls my_polls.csv --country GB")
def polls(
    files: Annotated[list[str], typer.Argument(help=f"Files, or the word {DOWNLOAD} to download its polls.")],
    country: Annotated[
        list[str] | None, typer.Option(help="The country of a file that does not say, or the only one to take.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column that is no party's share. Repeatable.")] = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Add polls: Europe Elects' files, or a table with a date, a pollster, and a column or a row for each party."""
    from barometer.service import Service
    from barometer.settings import country_codes
    from collector.polls.areas import read_area
    from collector.polls.fetching import fetch_polls
    from collector.polls.importing import import_polls
    from collector.tables.spelling import Spelling

    codes = country_codes(country or [])
    is_download = files == [DOWNLOAD]
    if len(codes) > 1 and not is_download:
        raise InputError("Give one --country for files, or none where they name their countries.")
    service = Service()
    now = service.clock.now()
    failed = 0
    with progress("Importing polls"):
        if is_download:
            report = fetch_polls(service.engine, service.settings.polls_url, now, codes, dry_run=dry_run)
            lines = report.lines
            failed = report.failed
        else:
            area = read_area(codes[0]) if codes else None
            paths = [Path(file) for file in files]
            with service.engine.connect() as conn:
                lines = import_polls(conn, paths, area, Spelling(encoding, day_first), ignore or [], now)
                if not dry_run:
                    conn.commit()
    say_notes(lines, dry_run=dry_run)
    if not dry_run:
        service.run_etl()
    if failed:
        raise typer.Exit(1)
