"""What we knew of a page when a fetch was made. A fetch that is read again is judged by the same knowledge."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult

from collector.visiting.silence import POSTS_FOR_A_PACE
from db.connection import run
from db.records import Batch

# Of a batch named `b`. A new fetch knows all that is stored.
CAME_EARLIER = "(%(replaces)s IS NULL OR (b.started_at, b.batch_id) < (%(now)s, %(replaces)s))"
KNOWN_POSTS = f"""
    SELECT published_at, deleted_at IS NOT NULL FROM core.posts p
    WHERE page_id = %(page)s AND (%(replaces)s IS NULL OR EXISTS (
        SELECT FROM core.readings r JOIN core.batches b USING (batch_id)
        WHERE (r.post_id, r.platform) = (p.post_id, p.platform) AND {CAME_EARLIER}))
"""
KNOWN_SIGHTINGS = f"""
    SELECT s.published_at, EXISTS (
        SELECT FROM core.posts p WHERE (p.post_id, p.page_id) = (s.post_id, s.page_id) AND deleted_at IS NOT NULL)
    FROM core.sightings s JOIN core.batches b USING (batch_id) WHERE s.page_id = %(page)s AND {CAME_EARLIER}
"""


class KnownPost(NamedTuple):
    published_at: datetime
    is_deleted: bool


@dataclass(frozen=True)
class Knowledge:
    conn: Connection
    fetch: Batch
    replaces: int | None  # the id of the fetch's earlier reading, if it is being read again

    def posts(self, start: datetime, end: datetime) -> list[KnownPost]:
        """The posts and sightings of a stretch, and enough before it to tell the page's pace."""
        rows = self._ask(
            f"""({KNOWN_POSTS} AND published_at BETWEEN %(start)s AND %(end)s)
                UNION ({KNOWN_POSTS} AND published_at < %(start)s ORDER BY published_at DESC LIMIT %(more)s)
                UNION ({KNOWN_SIGHTINGS} AND s.published_at BETWEEN %(start)s AND %(end)s)
                UNION ({KNOWN_SIGHTINGS} AND s.published_at < %(start)s ORDER BY s.published_at DESC LIMIT %(more)s)""",
            start=start,
            end=end,
            more=POSTS_FOR_A_PACE,
        )
        return [KnownPost(*row) for row in rows]

    def posts_other_than(self, post_ids: list[str]) -> int:
        statement = f"""SELECT count(*) FROM (
            {KNOWN_POSTS} AND coalesce(deleted_at > %(now)s, true) AND post_id <> ALL(%(ids)s::text[])) posts"""
        return int(self._ask(statement, ids=post_ids).scalar_one())

    def claimed(self, times: list[datetime]) -> list[datetime]:
        """Those of the times at which, by an earlier visit, nothing unknown was posted."""
        rows = self._ask(
            f"""SELECT time FROM unnest(%(times)s::timestamptz[]) time
                WHERE time <@ (SELECT covered FROM core.pages WHERE page_id = %(page)s) AND EXISTS (
                    SELECT FROM core.live_intervals i JOIN core.batches b USING (batch_id)
                    WHERE i.page_id = %(page)s AND basis = 'observed' AND during @> time AND {CAME_EARLIER})""",
            times=times,
        )
        return list(rows.scalars())

    def whole_pauses(self, post_times: list[datetime], shown: list[datetime]) -> list[timedelta]:
        """The pauses between these posts that hide no other: in covered time, or between posts that are `shown`."""
        times = sorted(set(post_times))
        rows = self._ask(
            f"""SELECT later - earlier
                FROM unnest(%(earlier)s::timestamptz[], %(later)s::timestamptz[]) p (earlier, later)
                WHERE tstzrange(least(earlier + interval '1 second', later), later) <@ (
                    SELECT coalesce(range_agg(during), '{{}}') + tstzmultirange(tstzrange(%(first)s, %(last)s))
                    FROM core.live_intervals i JOIN core.batches b USING (batch_id)
                    WHERE i.page_id = %(page)s AND {CAME_EARLIER})
                ORDER BY later""",
            earlier=times[:-1],
            later=times[1:],
            first=min(shown, default=times[0]),
            last=max(shown, default=times[0]),
        )
        return list(rows.scalars())

    def post_counts(self, since: datetime) -> list[int]:
        """What the page's profile gave as its number of posts, oldest first."""
        rows = self._ask(
            f"""SELECT post_count FROM core.feed_checks JOIN core.batches b USING (batch_id)
                WHERE b.page_id = %(page)s AND post_count IS NOT NULL AND b.started_at > %(since)s
                  AND b.started_at <= %(now)s AND {CAME_EARLIER}
                ORDER BY b.started_at, b.batch_id""",
            since=since,
        )
        return list(rows.scalars())

    def confirmed_at(self, newest_post: datetime) -> datetime | None:
        """When another route last showed the same newest post."""
        time: datetime | None = self._ask(
            f"""SELECT max(started_at) FROM core.feed_checks JOIN core.batches b USING (batch_id)
                WHERE b.page_id = %(page)s AND newest_post_at = %(newest)s AND b.route <> %(route)s
                  AND b.started_at BETWEEN %(newest)s AND %(now)s AND {CAME_EARLIER}""",
            newest=newest_post,
            route=self.fetch.route,
        ).scalar()
        return time

    def empty_since(self) -> datetime | None:
        """The previous visit by this route, if the page was never seen to post."""
        time: datetime | None = self._ask(
            f"""SELECT max(started_at) FROM core.batches
                WHERE page_id = %(page)s AND route = %(route)s AND outcome = 'ok' AND started_at < %(now)s
                  AND (route <> 'api' OR target IS NULL) AND NOT EXISTS ({KNOWN_POSTS})""",
            route=self.fetch.route,
        ).scalar()
        return time

    def _ask(self, statement: str, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        fetch = self.fetch
        return run(self.conn, statement, page=fetch.page_id, now=fetch.started_at, replaces=self.replaces, **values)
