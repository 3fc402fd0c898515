"""The Graph API is reported to stop at about 600 posts a year, so only a year with clearly fewer counts as whole."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from collector.visiting.backfill import Backfill
from collector.visiting.order import SECOND
from collector.visiting.silence import pauses_between, plausible_silence
from db import writer
from db.connection import run
from db.records import Batch, Interval

YEAR = timedelta(days=365)
SAFE_POSTS_A_YEAR = 500


def cover_quiet_years(conn: Connection, batch: Batch, state: Backfill) -> None:
    rows = run(conn, "SELECT published_at FROM core.posts WHERE page_id = %(id)s", id=state.page_id)
    times: list[datetime] = list(rows.scalars())
    if not times:
        return
    end = min(state.end, state.started_at)
    if end - max(times) > plausible_silence(pauses_between(times)):
        end = max(times) + SECOND  # the answers may be frozen
    while end > state.since:
        start = max(state.since, end - YEAR)
        posts = sum(start <= time < end for time in times)
        if 0 < posts < SAFE_POSTS_A_YEAR * ((end - start) / YEAR):
            interval = Interval(page_id=state.page_id, start=start, end=end, basis="assumed")
            writer.store_interval(conn, writer.open_batch(conn, batch), interval)
        end = start
