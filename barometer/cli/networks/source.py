"""The options that say which reposts to use: a file's, or collected ones."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from barometer.cli.options import midnight
from barometer.output import progress
from collector.tables.spelling import Spelling
from db.errors import InputError

if TYPE_CHECKING:
    from etl.networks.sources import CollectedReposts, FileReposts

Edges = Annotated[
    Path | None,
    typer.Argument(help="source,target[,time], where source reposts target. By default, collected reposts."),
]
Country = Annotated[str | None, typer.Option(help="The reposts of this country's parties.")]
Hashtag = Annotated[str | None, typer.Option(help="Those under this followed hashtag, as tag@server.")]
Since = Annotated[str | None, typer.Option(help="Only collected reposts of posts from this day on.")]
Swap = Annotated[bool, typer.Option("--swap", help="In this file, target reposts source.")]


def open_source(
    edges: Path | None,
    spelling: Spelling,
    platform: str | None,
    country: str | None,
    hashtag: str | None,
    since: str | None,
    *,
    swap: bool,
    links_only: bool,
) -> "FileReposts | CollectedReposts":
    from collector.networks.files import read_reposts
    from etl.networks.sources import FileReposts

    if not edges:
        return _collected(platform, country, hashtag, since)
    if platform or country or hashtag or since:
        raise InputError("--platform, --country, --hashtag and --since choose collected reposts, not a file's.")
    with progress("Reading reposts") as update:
        return FileReposts(*read_reposts(edges, spelling, update, swap=swap, links_only=links_only))


def _collected(platform: str | None, country: str | None, hashtag: str | None, since: str | None) -> "CollectedReposts":
    from barometer.service import Service
    from barometer.settings import country_codes
    from etl.networks.collected import choose_network
    from etl.networks.sources import CollectedReposts

    service = Service()
    service.warn_if_simulated()
    code = "".join(country_codes(country)) if country else None
    with service.engine.connect() as conn:
        network = choose_network(conn, platform, code, hashtag and hashtag.lower().lstrip("#"))
    if since:
        network.since = midnight(since, "--since").date()
    pseudonyms = cache(service.pseudonyms)  # only an elite file needs the key
    return CollectedReposts(
        service.engine, network, lambda name: pseudonyms().of(network.platform, name), service.clock.now()
    )
