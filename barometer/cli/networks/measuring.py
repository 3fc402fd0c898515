"""Measuring a network's polarization, and listing candidates for its elite."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from barometer.cli.networks.source import Country, Edges, Hashtag, Since, Swap, open_source
from barometer.cli.options import DayFirst, Encoding, Json, Platform, Timezone, checked_name
from barometer.output import print_frame, progress, say
from collector.tables.spelling import Spelling

if TYPE_CHECKING:
    import polars as pl

    from etl.networks.sources import CollectedReposts, FileReposts

app = typer.Typer()
Elite = Annotated[Path | None, typer.Option(help="account,side (-1 or 1). By default, the parties' positions.")]


@app.command(epilog="Example: barometer network polarization --platform bluesky --country DE --save germany")
def polarization(
    edges: Edges = None,
    elite: Elite = None,
    platform: Platform = None,
    country: Country = None,
    hashtag: Hashtag = None,
    since: Since = None,
    save: Annotated[
        str | None, typer.Option(help="Publish it under this name. Collected reposts are then solved nightly.")
    ] = None,
    distribution: Annotated[
        bool, typer.Option("--distribution", help="Print each day's opinions, in 20 bins, instead.")
    ] = False,
    accept_proposed: Annotated[
        bool, typer.Option("--accept-proposed", help="Where the elite file has no side, take its proposed_side.")
    ] = False,
    swap: Swap = False,
    trust_direction: Annotated[
        bool, typer.Option("--trust-direction", help="Go on although the links look reversed.")
    ] = False,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Print each day's polarization, mu, from all the reposts up to that day."""
    from collector.networks.files import read_elite
    from etl.networks.daily import distribution_of
    from etl.networks.sources import FileReposts

    spelling = Spelling(encoding, day_first, timezone)
    name = checked_name(save) if save else None
    sides = read_elite(elite, spelling, accept_proposed=accept_proposed) if elite else {}
    source = open_source(edges, spelling, platform, country, hashtag, since, swap=swap, links_only=False)
    if isinstance(source, FileReposts):
        source.trust_direction = trust_direction
    with progress("Solving days") as update:
        days = source.days(sides, update)
    present = days["elite_negative"][-1] + days["elite_positive"][-1]
    if len(sides) > present:
        say(f"{len(sides) - present} of the {len(sides)} elite accounts are not in the network.")
    if name:
        _save(name, source, days)
    shown = distribution_of(days) if distribution else days.drop("opinions_returning", "opinions_new", "signature")
    print_frame(shown, as_json=as_json)


@app.command(epilog="Example: barometer network candidates edges.csv --elite known.csv --texts texts.csv > elite.csv")
def candidates(
    edges: Edges = None,
    elite: Elite = None,
    texts: Annotated[Path | None, typer.Option(help="account,text. Collected posts bring their own.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many to list.")] = 200,
    least: Annotated[int, typer.Option(min=1, help="The fewest reposters; the paper takes over 200.")] = 1,
    platform: Platform = None,
    country: Country = None,
    hashtag: Hashtag = None,
    since: Since = None,
    swap: Swap = False,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """List the most reposted accounts as an elite file. Given some sides and texts, propose the other sides."""
    from collector.networks.files import read_elite, read_texts
    from etl.networks.elite import as_elite_file, propose_sides, shortlist

    spelling = Spelling(encoding, day_first)
    sides = read_elite(elite, spelling, accept_proposed=False) if elite else {}
    source = open_source(edges, spelling, platform, country, hashtag, since, swap=swap, links_only=True)
    accounts = shortlist(source.accounts(), source.sides(sides), top, least)
    if texts:
        given = read_texts(texts, spelling, accounts["name"])
        accounts = accounts.drop("text", strict=False).join(given, on="name", how="left", maintain_order="left")
    if texts or (sides and "text" in accounts.columns):
        accounts, accuracy, baseline = propose_sides(accounts)
        say(
            f"The proposals' cross-validated accuracy is {accuracy:.0%}; always naming the larger side gets "
            f"{baseline:.0%}. Check them, then copy them to `side` or pass --accept-proposed."
        )
    print_frame(as_elite_file(accounts), as_json=as_json)


def _save(name: str, source: "FileReposts | CollectedReposts", days: "pl.DataFrame") -> None:
    from barometer.service import Service
    from etl.networks.saving import save_network

    service = Service()
    with service.engine.begin() as conn:
        earlier = save_network(conn, name, source.network, days)
    service.run_etl()
    if earlier:
        say(f"It replaces the earlier network of this name: {earlier}")
    say(f"{name} is in the views network_days and network_opinions, and on the site.")
