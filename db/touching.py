"""Telling the ETL from which week on a party's results are out of date."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from db.connection import run


def touch_pages(conn: Connection, changes: Sequence[tuple[int, datetime]]) -> None:
    """Mark each page's party from the week of the given time."""
    if changes:
        run(
            conn,
            """INSERT INTO core.touched SELECT party_id, date_trunc('week', since)
               FROM unnest(%(pages)s, %(times)s) t (page_id, since) JOIN core.pages USING (page_id)""",
            pages=[page_id for page_id, _ in changes],
            times=[since for _, since in changes],
        )


def touch_history(conn: Connection, party_ids: Sequence[int]) -> None:
    """Mark all weeks: a party's position, pages or votes have changed."""
    run(
        conn,
        "INSERT INTO core.touched SELECT DISTINCT unnest(%(ids)s::integer[]), date '0001-01-01'",
        ids=list(party_ids),
    )


def touch_hashtags(conn: Connection, since: datetime) -> None:
    """Posts under a hashtag are no party's, so their mark is that of party 0."""
    run(conn, "INSERT INTO core.touched VALUES (0, date_trunc('week', %(since)s))", since=since)
