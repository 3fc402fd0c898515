"""Importing parties, elections, positions and events."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from barometer.cli.importing.notes import say_notes
from barometer.cli.options import DayFirst, DryRun, Encoding

NewCountries = Annotated[
    list[str] | None,
    typer.Option("--country", help="Take only this country from a data set. By default, those that we have."),
]
AddParties = Annotated[
    bool, typer.Option("--add-parties", help="Add every unknown party, even one whose name looks like a slip.")
]
SOURCE_HELP = "A file, a URL, or the word parlgov for the file on ParlGov's site."

app = typer.Typer()


@app.command(epilog="Example: barometer import parties my_parties.csv")
def parties(
    file: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    country: NewCountries = None,
    add_parties: AddParties = False,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Add or correct parties and leaders: a table with country,name,left_right and pages, or ParlGov's view_party."""
    _import_reference("parties", [file], day_first, encoding, dry_run, countries=country, add_parties=add_parties)


@app.command(epilog="Example: barometer import elections view_election.csv")
def elections(
    files: Annotated[list[str], typer.Argument(help=SOURCE_HELP)],
    country: NewCountries = None,
    add_parties: AddParties = False,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Add or correct elections: country,date,type,party,vote_share, or files of ParlGov, PPEG or the EP."""
    adds = add_parties or dry_run  # so that a dry run can list all that the election lacks
    _import_reference("elections", files, day_first, encoding, dry_run, countries=country, add_parties=adds)


@app.command(epilog="Example: barometer import positions CHES_2024_final_v2.csv")
def positions(
    file: Path,
    year: Annotated[
        int | None, typer.Option(min=1990, max=2100, help="The year of a CHES wave; by default, from the file's name.")
    ] = None,
    add_parties: AddParties = False,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Add positions: CHES's trend file or one wave, or a table with country, name and any dimension from 0 to 10."""
    _import_reference("positions", [str(file)], day_first, encoding, dry_run, year=year, add_parties=add_parties)


@app.command(epilog="Example: barometer import events my_events.csv")
def events(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Remove the events that you imported before.")] = False,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Add referendums, presidential elections and other events to mark on charts: country,date,kind,label."""
    _import_reference("events", [str(file)], day_first, encoding, dry_run, replace=replace)


def _import_reference(
    kind: str,
    sources: Sequence[str],
    day_first: bool | None,
    encoding: str | None,
    dry_run: bool,
    countries: list[str] | None = None,
    **choices: Any,
) -> None:
    from contextlib import nullcontext

    from barometer.service import Service
    from barometer.settings import country_codes
    from collector.polls.linking import link_columns
    from collector.reference import importing, parlgov
    from collector.tables.spelling import Spelling

    service = Service()
    spelling = Spelling(encoding, day_first)
    options = importing.ReferenceOptions(service.clock.now(), spelling, country_codes(countries or []), **choices)
    importers = {
        "parties": importing.import_parties,
        "elections": importing.import_elections,
        "positions": importing.import_positions,
        "events": importing.import_events,
    }
    notes = []
    with service.engine.connect() as conn:
        for source in sources:
            if source == "parlgov" and kind in parlgov.FILES:
                source = f"{service.settings.parlgov_url}/{parlgov.FILES[kind]}"
            is_url = source.startswith(("http://", "https://"))
            with importing.downloaded(source) if is_url else nullcontext(Path(source)) as path:
                notes += importers[kind](conn, path, options)
        link_columns(conn)
        if not dry_run:
            conn.commit()
    say_notes(notes, dry_run=dry_run)
    if not dry_run:
        service.run_etl()
