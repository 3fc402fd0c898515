"""The pages that we follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from db.connection import run
from db.errors import InputError


@dataclass(frozen=True)
class Page:
    page_id: int
    party_id: int
    country: str
    party: str
    handle: str | None
    account_ids: list[str]
    status: str
    origin: str
    names: list[str]  # of the page, and of its party or leader
    valid_from: datetime | None
    valid_until: datetime | None
    known_until: datetime | None  # the end of its coverage
    paused_until: datetime | None
    platform: str
    role: str = "party"
    person: str | None = None  # the leader whose page it is

    @property
    def server(self) -> str:
        """What follows the @ in its handle, on a platform that has many servers."""
        return self.address.partition("@")[2]

    @property
    def address(self) -> str:
        return self.handle or self.account_ids[0]

    @property
    def label(self) -> str:
        owner = f"{self.party}, {self.person}" if self.person else self.party
        return f"{self.country} {owner} ({self.address})"

    def is_paused(self, now: datetime) -> bool:
        return self.paused_until is not None and self.paused_until > now

    def is_followed(self, now: datetime) -> bool:
        return self.status != "disabled" and (self.valid_until is None or self.valid_until > now)


def load_pages(conn: Connection, page_id: int | None = None, *, platform: str | None = None) -> list[Page]:
    rows = run(
        conn,
        """SELECT p.page_id, party_id, country, short_name AS party, handle, account_ids, status, p.origin,
                  array_remove(ARRAY[p.name, person, party.name, native_name, short_name], NULL)
                      || ARRAY(SELECT alias FROM core.party_aliases a WHERE a.party_id = party.party_id) AS names,
                  lower(valid) AS valid_from, least(upper(valid), active_until::timestamptz) AS valid_until,
                  upper(covered) AS known_until, paused_until, platform, role, person
           FROM core.pages p JOIN core.parties party USING (party_id) LEFT JOIN queue.pages USING (page_id)
           WHERE (%(id)s IS NULL OR p.page_id = %(id)s) AND (%(platform)s IS NULL OR platform = %(platform)s)
           ORDER BY country, short_name, p.page_id""",
        id=page_id,
        platform=platform,
    )
    return [Page(**row._asdict()) for row in rows]


def load_page(conn: Connection, page_id: int) -> Page:
    return load_pages(conn, page_id)[0]


def recent_gap_start(conn: Connection, page: Page, retried_for: timedelta) -> datetime | None:
    """How far back a visit has to reach: to the end of what we know, or across a gap that a recent visit left.

    Recent is counted back from the last visit, so that neither downtime nor a pause uses up a gap's retries.
    A visit that was cut short by a rate limit or a failure was no retry either.
    """
    if not page.known_until:
        return None
    start: datetime | None = run(
        conn,
        """WITH visits AS NOT MATERIALIZED (
               SELECT started_at FROM core.batches JOIN core.intervals USING (batch_id, page_id)
               WHERE page_id = %(id)s AND outcome NOT IN ('failed', 'rate_limited')
           ), recent AS (
               SELECT least(%(known_until)s, (SELECT started_at FROM visits ORDER BY started_at DESC LIMIT 1))
                      - %(retried_for)s AS since
           )
           SELECT min(upper(span)) FROM recent, core.pages, unnest(covered) span
           WHERE page_id = %(id)s AND upper(span) >= coalesce((
               SELECT started_at FROM visits WHERE started_at <= since ORDER BY started_at DESC LIMIT 1), since)""",
        id=page.page_id,
        known_until=page.known_until,
        retried_for=retried_for,
    ).scalar()
    return start


def check_countries(conn: Connection, countries: Sequence[str]) -> None:
    known = run(conn, "SELECT country FROM core.countries ORDER BY 1").scalars().all()
    for country in countries:
        if country not in known:
            raise InputError(f"Unknown country {country}. Use one of {', '.join(known)}.")


def note_event(conn: Connection, page_id: int, now: datetime, event: str, detail: str | None = None) -> None:
    run(
        conn,
        """INSERT INTO core.page_events (page_id, noticed_at, event, detail)
           VALUES (%(id)s, %(now)s, %(event)s, %(detail)s)""",
        id=page_id,
        now=now,
        event=event,
        detail=detail,
    )
