"""Following a hashtag on a Mastodon server: its posts and, at 48 hours, who reposted them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from collector.platforms.json_paths import find
from collector.platforms.mastodon import dialect as mastodon
from collector.platforms.open_api.client import Server
from collector.platforms.open_api.parse import read_status
from collector.platforms.open_api.reposters import outcome_of, read_reposters
from collector.platforms.open_api.visits import OpenVisitor
from collector.platforms.values import as_list
from collector.pseudonyms import Pseudonyms
from collector.urls import DOMAIN
from collector.visiting.attempt import Fetched
from collector.visiting.fetcher import Fetcher
from collector.visiting.reading import Reading
from collector.visiting.recording import Recorded
from db.connection import run
from db.errors import InputError
from db.records import Batch, Outcome
from db.touching import touch_hashtags
from db.vocabulary import REPOSTERS, REREAD_HORIZON, SETTLING_AGE

EVERY = timedelta(minutes=30)
AFTER_REFUSAL = timedelta(hours=6)
OVERLAP = timedelta(hours=1)  # other servers' posts arrive late, under ids of the time that they were written
REQUESTS_A_VISIT = 30  # of each kind; then other work gets its turn
MENTION = re.compile(r"(?<![\w/])@\w+(?:[.@-]\w+)*")


@dataclass(frozen=True)
class Hashtag:
    hashtag_id: int
    tag: str
    server: str
    read_up_to: str | None

    @property
    def label(self) -> str:
        return f"#{self.tag}@{self.server}"


def read_hashtag(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(rf"#?(\w{{1,100}})@({DOMAIN})", text.strip().lower())):
        raise InputError(f"{text[:80]!r} is not a hashtag on a server. Write it as election@mastodon.social.")
    return found[1], found[2]


def set_followed(conn: Connection, tag: str, server: str, *, followed: bool) -> None:
    values = {"tag": tag, "server": server, "followed": followed}
    if followed:
        run(
            conn,
            """INSERT INTO core.hashtags (platform, tag, server) VALUES ('mastodon', %(tag)s, %(server)s)
               ON CONFLICT DO NOTHING""",
            **values,
        )
    change = "UPDATE core.hashtags SET followed = %(followed)s WHERE (tag, server) = (%(tag)s, %(server)s)"
    if not run(conn, change, **values).rowcount:
        raise InputError(f"#{tag}@{server} is not followed. The view hashtags lists those that are.")


def followed_hashtags(conn: Connection, due_at: datetime | None = None) -> list[Hashtag]:
    rows = run(
        conn,
        """SELECT hashtag_id, tag, server, read_up_to FROM core.hashtags
           WHERE followed AND coalesce(next_visit_at <= %(now)s, true) ORDER BY 1""",
        now=due_at,
    )
    return [Hashtag(*row) for row in rows]


def visit_hashtag(visitor: OpenVisitor, hashtag: Hashtag) -> list[Recorded]:
    """If work is left, the hashtag stays due."""
    fetcher = visitor.fetcher
    pseudonyms = fetcher.pseudonyms()
    fetches = _read_timeline(fetcher, visitor.server, pseudonyms, hashtag)
    is_behind = fetches[-1].reading.has_more
    with fetcher.engine.connect() as conn:
        due = _posts_due(conn, hashtag, fetcher.clock.now())
    for post_id in due:
        if outcome_of(fetches[-1]) != Outcome.OK:
            break
        fetches.append(read_reposters(fetcher, visitor.server, pseudonyms, post_id, None))

    outcome = outcome_of(fetches[-1])
    wait = AFTER_REFUSAL if outcome in (Outcome.LOGIN_WALL, Outcome.BLOCKED, Outcome.UNAVAILABLE) else EVERY
    if outcome == Outcome.OK and (is_behind or len(due) == REQUESTS_A_VISIT):
        wait = timedelta(0)
    with fetcher.engine.begin() as conn:
        run(
            conn,
            "UPDATE core.hashtags SET next_visit_at = %(next)s, last_outcome = %(outcome)s WHERE hashtag_id = %(id)s",
            next=fetches[-1].batch.started_at + wait,
            outcome=outcome,
            id=hashtag.hashtag_id,
        )
    return fetches


def _posts_due(conn: Connection, hashtag: Hashtag, now: datetime) -> list[str]:
    """Those whose reposters are to be read, the least tried first."""
    post_ids = run(
        conn,
        """SELECT post_id FROM core.tag_posts
           WHERE hashtag_id = %(id)s AND reposters_read_at IS NULL
             AND published_at BETWEEN %(oldest)s AND %(newest)s
           ORDER BY (SELECT count(*) FROM core.batches WHERE target = %(prefix)s || post_id), published_at
           LIMIT %(most)s""",
        id=hashtag.hashtag_id,
        oldest=now - REREAD_HORIZON,
        newest=now - SETTLING_AGE,
        prefix=REPOSTERS,
        most=REQUESTS_A_VISIT,
    )
    return list(post_ids.scalars())


def _read_timeline(fetcher: Fetcher, server: Server, pseudonyms: Pseudonyms, hashtag: Hashtag) -> list[Recorded]:
    """Forwards from where the last visit stopped. The first visit starts with the newest page."""
    statuses: list[dict[str, Any]] = []

    def load(after: str | None) -> tuple[Fetched, Reading]:
        fetched, answer = server.ask(mastodon.tag_timeline(hashtag.tag, after))
        reading = read_status(mastodon, fetched.evidence)
        try:
            if reading.outcome == Outcome.OK:
                statuses[:] = filter(None, (_read(item, server.name, pseudonyms) for item in as_list(answer)))
                reading.cursor = statuses[0]["post_id"] if statuses else None
        except ValueError:
            reading.outcome = Outcome.UNKNOWN_LAYOUT
        return fetched, reading

    fetches = []
    after = hashtag.read_up_to
    for _ in range(REQUESTS_A_VISIT):
        now = fetcher.clock.now()
        batch = Batch(platform="mastodon", source="mastodon", route="hashtag", started_at=now, target=hashtag.label)
        fetches.append(fetcher.fetch_other(batch, partial(load, after), partial(_store, hashtag, statuses, now)))
        if (newest := fetches[-1].reading.cursor) in (None, after):
            return fetches
        after = newest
    # Within the overlap, coming back at once would only read the same pages again.
    fetches[-1].reading.has_more = statuses[0]["published_at"] < now - OVERLAP
    return fetches


def _read(item: Any, server: str, pseudonyms: Pseudonyms) -> dict[str, Any] | None:
    if (post := mastodon.read_entry(mastodon.cut(item), server).post) is None:
        return None
    author = mastodon.read_account(find(item, "account"), server)
    return {
        "post_id": post.post_id,
        "author": pseudonyms.of("mastodon", author.name),
        "published_at": post.published_at,
        "text": re.sub(r"https?://\S+", "http", MENTION.sub("@user", post.text or "")),
        "has_mention": bool(find(item, "mentions")),
        "followers": author.followers,
        "friends": author.friends,
    }


def _store(hashtag: Hashtag, statuses: list[dict[str, Any]], now: datetime, conn: Connection, batch_id: int) -> None:
    for status in statuses:
        run(
            conn,
            """INSERT INTO core.tag_posts
                   (hashtag_id, post_id, author, published_at, text, has_mention, followers, friends)
               VALUES (%(id)s, %(post_id)s, %(author)s, %(published_at)s, %(text)s,
                       %(has_mention)s, %(followers)s, %(friends)s)
               ON CONFLICT DO NOTHING""",
            id=hashtag.hashtag_id,
            **status,
        )
    if statuses:
        touch_hashtags(conn, min(status["published_at"] for status in statuses))
        old_enough = next((one["post_id"] for one in statuses if one["published_at"] < now - OVERLAP), None)
        run(
            conn,
            """UPDATE core.hashtags SET read_up_to = coalesce(%(old_enough)s, read_up_to, %(oldest)s)
               WHERE hashtag_id = %(id)s""",
            old_enough=old_enough,
            oldest=statuses[-1]["post_id"],
            id=hashtag.hashtag_id,
        )
