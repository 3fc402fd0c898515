"""Commands that ask the database as an analyst would."""

from pathlib import Path
from typing import Annotated

import typer

from barometer.cli.options import Countries, Json, midnight
from barometer.output import print_table
from db.errors import InputError

app = typer.Typer()


@app.command(epilog="Example: barometer sql \"SELECT * FROM elections WHERE country = 'DE'\"")
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT on the analytics views.")], as_json: Json = False
) -> None:
    """Run a query as the read-only analyst role."""
    from barometer.service import Service
    from db.admin.analyst import ask

    service = Service()
    service.warn_if_simulated()
    with ask(service.engine, query) as (columns, rows):
        print_table(columns, rows, as_json=as_json)


@app.command(epilog="Example: barometer export panel --country DE --since 2026-01-01 --output panel.dta")
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .parquet or .dta file, or a package's folder.")
    ],
    views: Annotated[list[str] | None, typer.Argument(help="One analyst view, or several for a package.")] = None,
    kind: Annotated[
        str | None, typer.Option("--format", help="csv, parquet, stata or datapackage; by default, from the name.")
    ] = None,
    country: Countries = None,
    since: Annotated[str | None, typer.Option(help="The first day.")] = None,
    until: Annotated[str | None, typer.Option(help="The last day.")] = None,
    snapshot: Annotated[str | None, typer.Option(help="Only this snapshot, for the snapshot_* views.")] = None,
) -> None:
    """Write analyst views as CSV, Parquet, Stata or a data package."""
    from datetime import timedelta

    from barometer.cli.exporting.command import export
    from barometer.service import Service
    from barometer.settings import country_codes
    from collector.pages import check_countries

    kind = (kind or output.suffix[1:] or "datapackage").lower().replace("stata", "dta")
    if kind not in ("csv", "parquet", "dta", "datapackage"):
        raise InputError(
            "End the name in .csv, .parquet or .dta, or give --format: csv, parquet, stata or datapackage."
        )
    period = (
        midnight(since, "--since") if since else None,
        midnight(until, "--until") + timedelta(days=1) if until else None,
    )
    service = Service()
    codes = country_codes(country or [])
    with service.engine.connect() as conn:
        check_countries(conn, codes)
    service.warn_if_simulated()
    equal = {}
    if codes:
        equal["country"] = codes
    if snapshot:
        equal["snapshot"] = [snapshot]
    views = [view.lower().removeprefix("analytics.") for view in views or []]
    export(service, views, output, kind, equal, period)


@app.command("analyst-login", epilog="Example: export ANALYST_URL=$(barometer analyst-login)")
def analyst_login() -> None:
    """Print a read-only login for R, pandas or a BI tool. Each call gives it a new password."""
    from secrets import token_hex

    from barometer.service import Service
    from db.admin.analyst import LOGIN, create_login
    from db.connection import address_for_clients

    service = Service()
    password = token_hex(16)
    with service.engine.begin() as conn:
        create_login(conn, password)
    print(address_for_clients(service.url.set(username=LOGIN, password=password)))
