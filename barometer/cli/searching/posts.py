"""`barometer posts`."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from barometer.cli.options import Json
from barometer.cli.searching.filters import MINUS_IS_TEXT, Filters, with_filters
from barometer.output import print_table, say

if TYPE_CHECKING:
    from db.search.posts import Statement
    from db.search.request import Search

app = typer.Typer(
    help="Find posts, count them by week, and rank parties, hashtags and domains.",
    epilog="Example: barometer posts search 'klima*' --country DE",
    no_args_is_help=True,
)

ON_A_TERMINAL = 50  # posts
SHOWN_ON_A_TERMINAL = [
    "published_at",
    "country",
    "party",
    "person",
    "kind",
    "reactions",
    "comments",
    "shares",
    "views",
    "overperformance",
    "text",
    "url",
]
Sql = Annotated[bool, typer.Option("--sql", help="Print the statement, for use from R, psql or a BI tool.")]


@app.command(context_settings=MINUS_IS_TEXT, epilog="Example: barometer posts search 'klima* -kohle' --order shares")
@with_filters
def search(
    filters: Filters,
    order: Annotated[
        str, typer.Option(help="published_at, oldest, overperformance, or a count such as shares.")
    ] = "published_at",
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**12, help=f"By default {ON_A_TERMINAL} on a terminal, and all when piped."),
    ] = None,
    as_sql: Sql = False,
    as_json: Json = False,
) -> None:
    """List the posts that match, the newest or the largest first."""
    from db.search.posts import posts_query

    is_preview = sys.stdout.isatty() and not as_json and not as_sql
    if is_preview and limit is None:
        limit = ON_A_TERMINAL
        say(f"At most {limit} posts are shown. Pipe the output to get all of them, with all their columns.")
    shown = SHOWN_ON_A_TERMINAL if is_preview else None
    _answer(
        filters, lambda asked: posts_query(asked, order.lower(), limit=limit), shown, as_sql=as_sql, as_json=as_json
    )


@app.command(context_settings=MINUS_IS_TEXT, epilog="Example: barometer posts weeks 'klima*' --country DE")
@with_filters
def weeks(filters: Filters, as_sql: Sql = False, as_json: Json = False) -> None:
    """Count the matching posts and their engagement for each party and week."""
    from db.search.weeks import weeks_query

    _answer(filters, weeks_query, as_sql=as_sql, as_json=as_json)


@app.command(context_settings=MINUS_IS_TEXT, epilog="Example: barometer posts leaderboard hashtags --country DE")
@with_filters
def leaderboard(
    board: Annotated[str, typer.Argument(help="parties, leaders, hashtags or domains. For posts, use `search`.")],
    filters: Filters,
    order: Annotated[str | None, typer.Option(help="posts, reactions_per_post, or a count such as shares.")] = None,
    as_sql: Sql = False,
    as_json: Json = False,
) -> None:
    """Rank parties, leaders, hashtags or linked domains, among all posts or those that match."""
    from db.search.leaderboards import board_query

    order = order and order.lower()
    _answer(filters, lambda asked: board_query(board.lower(), asked, order), as_sql=as_sql, as_json=as_json)


def _answer(
    filters: Filters,
    statement_for: Callable[["Search"], "Statement"],
    shown: list[str] | None = None,
    *,
    as_sql: bool,
    as_json: bool,
) -> None:
    from barometer.service import Service
    from db.admin.analyst import as_analyst, ask
    from db.connection import with_values

    service = Service()
    with as_analyst(service.engine) as conn:
        asked = filters.as_search(conn)
        statement = with_values(conn, *statement_for(asked))
    if as_sql:
        print(statement)
        return
    service.warn_if_simulated()
    if asked.query:
        say(f"Searching for {asked.reading}.")
    with ask(service.engine, statement) as (columns, rows):
        places = [columns.index(name) for name in shown or columns]
        chosen = ([row[place] for place in places] for row in rows)
        print_table(shown or columns, chosen, as_json=as_json)
