"""`barometer searches`."""

from typing import Annotated

import typer

from barometer.cli.options import Json
from barometer.cli.searching.filters import MINUS_IS_TEXT, Filters, with_filters
from barometer.output import print_table, say
from db.errors import InputError

app = typer.Typer(
    help="Save searches. Each has a weekly series in SQL and an Atom feed, and can send posts to the webhook.",
    epilog="Example: barometer searches add climate 'klima*' --country DE",
    no_args_is_help=True,
)


@app.command(context_settings=MINUS_IS_TEXT, epilog="Example: barometer searches add climate 'klima*' --alert new")
@with_filters
def add(
    name: str,
    filters: Filters,
    alert: Annotated[str | None, typer.Option(help="Send its new or its overperforming posts to the webhook.")] = None,
    least: Annotated[
        float, typer.Option(min=1, max=10**6, help="How many times the usual engagement is over-performing.")
    ] = 3.0,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the search of this name, filters too.")] = False,
) -> None:
    """Save a search under a name."""
    from barometer.service import Service
    from db.search.saved import Alert, save_search

    service = Service()
    with service.engine.begin() as conn:
        search = filters.as_search(conn)
        save_search(conn, name, search, Alert(alert and alert.lower(), least), service.clock.now(), replace=replace)
    say(f"Saved {name}: {search.reading}. See the view search_weeks, and the site's /searches/{name}.atom.")
    if alert and not service.settings.webhook_url:
        say("Nothing is sent until the daemon runs with BAROMETER_WEBHOOK_URL set.")


@app.command("list", epilog="Example: barometer searches list")
def list_searches(as_json: Json = False) -> None:
    """List the saved searches."""
    from barometer.service import Service
    from db.admin.analyst import ask_view

    with ask_view(Service().engine, "searches", order="search") as (columns, rows):
        print_table(columns, rows, as_json=as_json)


@app.command(epilog="Example: barometer searches remove climate")
def remove(name: str) -> None:
    """Delete a saved search. Its posts stay."""
    from barometer.service import Service
    from db.search.saved import remove_search

    with Service().engine.begin() as conn:
        remove_search(conn, name)
    say(f"The search {name} is removed.")


@app.command(epilog="Example: BAROMETER_WEBHOOK_URL=https://hooks.example/1 barometer searches send")
def send() -> None:
    """Send the waiting posts to the webhook now. The daemon does this every five minutes."""
    from barometer.service import Service
    from collector.watching.post_alerts import send_post_alerts

    service = Service()
    if not service.settings.webhook_url:
        raise InputError("Set BAROMETER_WEBHOOK_URL to the address that is to receive the posts.")
    sent = send_post_alerts(service.engine, service.settings.webhook_url.get_secret_value(), service.clock.now())
    say(f"Sent {sent} posts.")
