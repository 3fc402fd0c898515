"""The user's decisions about pages. Each makes the entry the user's own, which no upgrade then touches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Connection

from collector.pages import Page, load_page, load_pages, note_event
from collector.reference.page_entries import (
    add_entry,
    answers_to,
    claim_entry,
    end_entry,
    entry_for,
    handle_or_id,
    reopen_entry,
    take_over,
)
from db.connection import run
from db.errors import InputError

HOLDS_DATA = """
SELECT EXISTS (SELECT FROM core.page_readings WHERE page_id = %(id)s AND matches)
    OR EXISTS (SELECT FROM core.posts WHERE page_id = %(id)s)
    OR EXISTS (SELECT FROM core.page_totals WHERE page_id = %(id)s)
"""


@dataclass(frozen=True)
class Leader:
    name: str
    since: date | None = None
    until: date | None = None


def set_party_pages(
    conn: Connection,
    party_id: int,
    platform: str,
    addresses: Sequence[str],
    now: datetime,
    leader: Leader | None = None,
) -> list[str]:
    """Make these the party's own pages on one platform, or else that leader's. Returns what changed."""
    person = leader.name if leader else None
    pages = load_pages(conn, platform=platform)
    own = [page for page in pages if page.party_id == party_id and page.person == person]
    current = [page for page in own if page.is_followed(now)]
    named = {address: entry_for(pages, address, party_id) for address in addresses}
    dropped = [page for page in current if page not in named.values()]
    notes = []
    for address, page in named.items():
        if page is None and dropped:
            notes.append(replace_page(conn, dropped.pop(0), address, now))
        elif page is None:
            since = take_over(conn, pages, address)
            add_entry(conn, party_id, platform, address, person, since)
            if since:
                notes.append(f"{address}: counts anew from {since:%Y-%m-%d}; backfill or import its posts since then")
        elif page in current:
            claim_entry(conn, page)
        elif page in own and dropped:
            notes.append(replace_page(conn, dropped.pop(0), address, now))
        else:
            reopen_entry(conn, page, party_id, person)
            whose = "a leader's page" if person else "the party's own page"
            notes.append(f"{load_page(conn, page.page_id).label}: now followed as {whose}")
    for page in dropped:
        end_entry(conn, page, now)
        notes.append(f"{page.label}: no longer followed; its past still counts")
    if leader and (leader.since or leader.until):
        for page in load_pages(conn, platform=platform):
            if page.party_id == party_id and any(answers_to(page, address) for address in addresses):
                claim_entry(
                    conn, page, "valid = tstzrange(%(since)s, %(until)s)", since=leader.since, until=leader.until
                )
    return notes


def replace_page(conn: Connection, page: Page, address: str, now: datetime, since: datetime | None = None) -> str:
    """A page keeps the posts that it has. Without `since`, they count until the new page's are known."""
    pages = load_pages(conn, platform=page.platform)
    if answers_to(page, address) and page.status != "conflict":
        raise InputError(f"{address} is that very page. `barometer pages accept` counts a disabled page again.")
    others = [other for other in pages if other != page]
    earlier = entry_for(others, address, page.party_id)
    if earlier and earlier.is_followed(now):
        raise InputError(f"{address} is already counted as {earlier.label}. Disable that entry first.")
    note_event(conn, page.page_id, since or now, "replaced", f"{page.address} -> {address}")
    if not earlier and not run(conn, HOLDS_DATA, id=page.page_id).scalar():
        claim_entry(
            conn,
            page,
            "handle = %(handle)s, account_ids = %(ids)s, name = person, note = NULL, status = 'unchecked'",
            **handle_or_id(address),
        )
        return f"{page.label}: replaced by {address}"
    handover = since or now
    for other in others:
        came_before = other.party_id == page.party_id and page.valid_from and other.valid_until == page.valid_from
        if came_before and since:
            end_entry(conn, other, since)
    end_entry(conn, page, handover, gave_way=since is None)
    if earlier and (since is None or earlier.status == "disabled"):
        reopen_entry(conn, earlier, page.party_id, page.person, handover, reaches_back=since is None)
    else:
        add_entry(conn, page.party_id, page.platform, address, page.person, handover, reaches_back=since is None)
    if since:
        return f"{page.label}: counts until {since:%Y-%m-%d}, and {address} from then on"
    return f"{page.label}: replaced by {address}, from today or from as far back as you import its posts"


def accept_page(conn: Connection, page: Page, now: datetime) -> None:
    """Take what the last visit found as the party's page, or count a disabled page again."""
    if page.status == "disabled":
        for other in load_pages(conn, platform=page.platform):
            if other.is_followed(now) and any(answers_to(other, name) for name in (page.address, *page.account_ids)):
                raise InputError(f"That page is already counted as {other.label}. Disable that entry first.")
        claim_entry(conn, page, "status = 'unchecked', note = NULL")
        return
    found = run(
        conn,
        """SELECT name, handle, account_ids FROM core.page_readings JOIN core.batches USING (batch_id, page_id)
           WHERE page_id = %(id)s AND route <> 'plugin' ORDER BY read_at DESC, batch_id DESC LIMIT 1""",
        id=page.page_id,
    ).first()
    if found is None:
        raise InputError(f"No visit has found {page.label} yet. Run `barometer collect --page {page.address}`.")
    for other in load_pages(conn, platform=page.platform):
        is_counted = other != page and other.status == "verified" and other.is_followed(now)
        if is_counted and set(other.account_ids) & set(found.account_ids):
            raise InputError(f"That page is already counted as {other.label}. Disable that entry first.")
    # Ids that were verified before stay the party's, or a reparse would disown its past.
    claim_entry(
        conn,
        page,
        """status = 'verified', note = NULL, name = %(name)s, handle = coalesce(%(handle)s, handle),
           account_ids = %(account_ids)s::text[] || ARRAY(
               SELECT DISTINCT id FROM core.page_readings r, unnest(r.account_ids) id
               WHERE r.page_id = %(id)s AND matches AND id <> ALL(%(account_ids)s::text[]))""",
        **found._asdict(),
    )
    note_event(conn, page.page_id, now, "accepted", found.name)


def disable_page(conn: Connection, page: Page, now: datetime) -> None:
    """Stop visiting the page, and leave all its posts out of the results. They stay stored."""
    claim_entry(conn, page, "status = 'disabled'")
    note_event(conn, page.page_id, now, "disabled")
