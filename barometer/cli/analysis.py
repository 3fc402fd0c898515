"""Commands that compute or query."""

from typing import Annotated

import typer

from barometer.cli.options import Json, midnight
from barometer.output import print_table, progress, say

app = typer.Typer()


@app.command(epilog="Example: barometer etl --full")
def etl(
    full: Annotated[bool, typer.Option("--full", help="Recompute every week.")] = False, as_json: Json = False
) -> None:
    """Bring the weekly features and estimates up to date."""
    from barometer.service import Service

    with progress("Computing party-weeks") as update:
        report = Service().run_etl(full=full, progress=update)
    print_table(list(vars(report)), [list(vars(report).values())], as_json=as_json)
    if report.withheld:
        say("The column `reason` of the view `estimates` says why each withheld estimate is missing.")


@app.command(epilog="Example: barometer features --country DE --end 2019-05-24 --days 15")
def features(
    country: Annotated[str, typer.Option(help="Such as DE.")],
    end: Annotated[str, typer.Option(help="The window ends on this date at 00:00 UTC.")],
    days: Annotated[int, typer.Option(min=1, max=3660, help="The window's length.")] = 7,
    as_json: Json = False,
) -> None:
    """Print each party's features for one window."""
    from barometer.service import Service
    from barometer.settings import country_codes
    from collector.pages import check_countries
    from etl.pipeline import features_of

    day, service, code = midnight(end, "--end").date(), Service(), "".join(country_codes(country))
    with service.engine.connect() as conn:
        check_countries(conn, [code])
        frame = features_of(conn, code, day, days, service.settings.position_set, service.clock.now())
    service.warn_if_simulated()
    print_table(frame.columns, frame.rows(), as_json=as_json)


@app.command(epilog="Example: barometer sql \"SELECT * FROM elections WHERE country = 'DE'\"")
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT on the analytics views.")], as_json: Json = False
) -> None:
    """Run a query as the read-only analyst role."""
    from barometer.service import Service
    from db.analyst import ask

    service = Service()
    service.warn_if_simulated()
    with ask(service.engine, query) as (columns, rows):
        print_table(columns, rows, as_json=as_json)
