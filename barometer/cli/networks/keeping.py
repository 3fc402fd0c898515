"""Changing what is kept: the saved networks, and the hashtags that are followed."""

from typing import Annotated

import typer

from barometer.output import say

app = typer.Typer()


@app.command(epilog="Example: barometer network remove germany")
def remove(name: str) -> None:
    """Take a saved network off the site. The reposts stay."""
    from barometer.service import Service
    from etl.networks.saving import remove_network

    service = Service()
    with service.engine.begin() as conn:
        remove_network(conn, name)
    service.run_etl()
    say(f"{name} is removed.")


@app.command(epilog="Example: barometer network follow election@mastodon.social")
def follow(
    hashtag: Annotated[str, typer.Argument(help="As tag@server.")],
    stop: Annotated[bool, typer.Option("--stop", help="Stop following it. What was collected stays.")] = False,
) -> None:
    """Collect the posts under a hashtag on a Mastodon server, and who reposts them."""
    from barometer.service import Service
    from collector.platforms.mastodon.hashtags import read_hashtag, set_followed

    tag, server = read_hashtag(hashtag)
    with Service().engine.begin() as conn:
        set_followed(conn, tag, server, followed=not stop)
    say(f"#{tag}@{server} is " + ("no longer followed." if stop else "followed, by `barometer run` and `collect`."))
