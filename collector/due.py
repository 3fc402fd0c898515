"""Which posts are due to be read, worked out from the stored data alone, so that downtime loses nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from db.connection import run
from db.vocabulary import REREAD_HORIZON, SETTLING_AGE


class DueRead(NamedTuple):
    page_id: int
    target: str  # a post's id, or a sighting's link
    due_at: datetime


def due_reads(conn: Connection, page_ids: Sequence[int], now: datetime, *, links: bool = True) -> list[DueRead]:
    """Sightings that have no post yet, and posts of 48 hours that have no exact reading from that age on.

    When attempts do not help, the wait starts at 10 minutes and quadruples after every second one.
    An attempt that the platform refused does not count, since the pause sees to that.
    A post that seemed deleted gets one more look, in case its page was the one that was away.
    """
    rows = run(
        conn,
        """SELECT page_id, target, due_at FROM (
               SELECT page_id, post_id AS target, published_at + %(age)s AS first_due FROM core.posts
               WHERE NOT (settled AND exact) AND post_id ~ '^[0-9]+$'
                 AND published_at BETWEEN %(now)s - %(horizon)s AND %(now)s - %(age)s
               UNION ALL
               SELECT s.page_id, link, started_at
               FROM core.open_sightings s JOIN core.batches USING (batch_id) WHERE started_at > %(now)s - %(horizon)s
           ) wanted, LATERAL (
               SELECT count(*) AS attempts, max(started_at) AS latest,
                      count(*) FILTER (WHERE outcome = 'unavailable') AS missing
               FROM core.batches b
               WHERE b.target = wanted.target AND started_at >= first_due AND retired IS NULL
                 AND outcome NOT IN ('rate_limited', 'login_wall')
           ) tried, coalesce(
               latest + CASE WHEN missing > 0 THEN interval '1 day'
                             ELSE interval '10 minutes' * 4 ^ least((attempts - 1) / 2, 5) END, first_due) due_at
           WHERE page_id = ANY(%(pages)s) AND due_at <= %(now)s AND missing < 2
           ORDER BY due_at, target""",
        age=SETTLING_AGE,
        horizon=REREAD_HORIZON,
        now=now,
        pages=list(page_ids),
    )
    return [DueRead(*row) for row in rows if links or row.target.isdigit()]
