"""Who reposted a post. The APIs give no times, so the list is read once, when the post is 48 hours old."""

from datetime import datetime
from functools import partial
from itertools import islice

from sqlalchemy import Connection

from collector.platforms.open_api.client import Server
from collector.platforms.open_api.dialect import Account
from collector.platforms.open_api.parse import read_status
from collector.pseudonyms import Pseudonyms
from collector.visiting.attempt import Fetched
from collector.visiting.fetcher import Fetcher
from collector.visiting.paging import follow_cursor
from collector.visiting.reading import Reading
from collector.visiting.recording import Recorded
from db.connection import run
from db.records import Batch, Outcome
from db.vocabulary import REPOSTERS

MOST_PAGES = 100  # 10,000 accounts on Bluesky, and 8,000 on Mastodon


def read_reposters(
    fetcher: Fetcher, server: Server, pseudonyms: Pseudonyms, post_id: str, page_id: int | None
) -> Recorded:
    """Returns the last fetch. Once the list is whole, or the post is gone, it is not due again."""
    platform = fetcher.platform.name
    accounts: list[Account] = []  # of the part that was loaded last

    def load(cursor: str | None) -> tuple[Fetched, Reading]:
        fetched, answer = server.ask(server.dialect.reposters(post_id, cursor))
        reading = read_status(server.dialect, fetched.evidence)
        if reading.outcome == Outcome.OK:
            try:
                accounts[:] = server.dialect.read_reposters(answer, server.name)
            except ValueError:
                reading.outcome = Outcome.UNKNOWN_LAYOUT
            reading.cursor = fetched.evidence["cursor"]
            reading.has_more = bool(reading.cursor)
        elif reading.outcome == Outcome.LOGIN_WALL:
            reading.outcome = Outcome.BLOCKED  # so that it counts as an attempt, and the next one waits
        return fetched, reading

    def fetch_page(cursor: str | None, top: datetime | None) -> Recorded:
        batch = Batch(
            platform=platform,
            source=platform,
            route="reposters",
            started_at=fetcher.clock.now(),
            page_id=page_id,
            target=REPOSTERS + post_id,
        )
        return fetcher.fetch_other(
            batch, partial(load, cursor), partial(_store, platform, post_id, pseudonyms, accounts)
        )

    last = list(islice(follow_cursor(fetch_page, None, None), MOST_PAGES))[-1]
    if last.batch.outcome in (Outcome.OK, Outcome.UNAVAILABLE):
        with fetcher.engine.begin() as conn:
            run(
                conn,
                """UPDATE core.posts SET reposters_read_at = %(now)s WHERE (post_id, platform) = (%(id)s, %(platform)s);
                   UPDATE core.tag_posts SET reposters_read_at = %(now)s
                   WHERE hashtag_id IN (SELECT hashtag_id FROM core.hashtags) AND post_id = %(id)s""",
                now=last.batch.started_at,
                id=post_id,
                platform=platform,
            )
    return last


def _store(
    platform: str, post_id: str, pseudonyms: Pseudonyms, accounts: list[Account], conn: Connection, batch_id: int
) -> None:
    run(
        conn,
        """INSERT INTO core.reposts (platform, post_id, account, followers, friends, batch_id)
           SELECT %(platform)s, %(post)s, account, followers, friends, %(batch)s
           FROM unnest(%(accounts)s::bigint[], %(followers)s::bigint[], %(friends)s::bigint[])
                reposter (account, followers, friends)
           ON CONFLICT DO NOTHING""",
        platform=platform,
        post=post_id,
        batch=batch_id,
        accounts=[pseudonyms.of(platform, account.name) for account in accounts],
        followers=[account.followers for account in accounts],
        friends=[account.friends for account in accounts],
    )


def outcome_of(fetch: Recorded) -> Outcome:
    """A post that is gone by the time its reposters are read is no failure."""
    is_gone = fetch.batch.route == "reposters" and fetch.batch.outcome == Outcome.UNAVAILABLE
    return Outcome.OK if is_gone else fetch.batch.outcome
