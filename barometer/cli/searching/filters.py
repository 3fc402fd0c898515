"""The options that make up a search."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from barometer.cli.options import Countries, Platforms, midnight

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from db.search.request import Search

# A query may start with a minus sign, which would otherwise be refused as an unknown option.
MINUS_IS_TEXT = {"ignore_unknown_options": True}
QUERY_HELP = 'Words, "a phrase", one OR other, -unwanted, prefix*. Put the whole query in single quotes.'


def _not_an_option(query: str) -> str:
    if query.startswith("--"):
        raise typer.BadParameter(f"there is no option {query[:40]}")
    return query


Query = Annotated[str, typer.Argument(help=QUERY_HELP, callback=_not_an_option, show_default=False)]
Parties = Annotated[list[str] | None, typer.Option("--party", help="Only this party: a name or party_id. Repeatable.")]
Role = Annotated[str | None, typer.Option(help="Only a party's own pages (party), or only leaders' (leader).")]
Kinds = Annotated[list[str] | None, typer.Option("--kind", help="Only this kind of post, such as video. Repeatable.")]
Domain = Annotated[str | None, typer.Option(help="Only posts that link to this domain, or to one under it.")]
Since = Annotated[str | None, typer.Option(help="The first day, in UTC.")]
Until = Annotated[str | None, typer.Option(help="The last day, in UTC.")]


@dataclass(frozen=True)
class Filters:
    query: Query = ""
    country: Countries = None
    party: Parties = None
    role: Role = None
    platform: Platforms = None
    kind: Kinds = None
    domain: Domain = None
    since: Since = None
    until: Until = None

    def as_search(self, conn: "Connection") -> "Search":
        from barometer.settings import country_codes
        from db.search.party_names import find_party_ids
        from db.search.request import Search

        countries = country_codes(self.country or [])
        search = Search(
            query=self.query,
            countries=countries,
            party_ids=find_party_ids(conn, self.party or [], countries),
            roles=[self.role.lower()] if self.role else [],
            platforms=self.platform or [],
            kinds=[kind.lower() for kind in self.kind or []],
            domain=self.domain,
            since=midnight(self.since, "--since").date() if self.since else None,
            until=midnight(self.until, "--until").date() if self.until else None,
        )
        search.check(conn)
        return search


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. So it is shown the fields of `Filters` in place of the parameter `filters`."""
    fields = inspect.signature(Filters).parameters
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        parameters += fields.values() if parameter.name == "filters" else [parameter]

    @wraps(command)
    def gathering(**given: Any) -> None:
        filters = Filters(**{name: given.pop(name) for name in fields})
        command(filters=filters, **given)

    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering
