"""Finding, adding, ending and reopening the entries of `core.pages` on the user's behalf."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from collector.pages import Page
from db.connection import run
from db.ownership import reconsider_page
from db.touching import touch_history


def answers_to(page: Page, address: str) -> bool:
    return address in (page.handle, *page.account_ids)


def entry_for(pages: Sequence[Page], address: str, party_id: int) -> Page | None:
    """The entry that holds this page's posts, unless they count for another party whose page it once was."""
    entries = [page for page in pages if answers_to(page, address)]
    enabled = [page for page in entries if page.status != "disabled"]
    open_ended = [page for page in enabled if page.valid_until is None]
    own = [page for page in enabled if page.party_id == party_id]
    disabled = [page for page in entries if page.status == "disabled"]
    candidates = open_ended or own or disabled
    return max(candidates, key=lambda page: page.page_id, default=None)


def take_over(conn: Connection, pages: Sequence[Page], address: str) -> datetime | None:
    """When the page stopped counting for another party, if it ever did count for one."""
    ends = []
    for page in pages:
        if answers_to(page, address) and page.valid_until:
            end_entry(conn, page, page.valid_until)
            ends.append(page.valid_until)
    return max(ends, default=None)


def end_entry(conn: Connection, page: Page, end: datetime, *, gave_way: bool = False) -> None:
    if page.valid_from and page.valid_from >= end:
        claim_entry(conn, page, "status = 'disabled'")  # no time is left in which it counts
        return
    changes = "valid = valid * tstzrange(NULL, %(end)s), gave_way = gave_way OR %(gave_way)s"
    claim_entry(conn, page, changes, end=end, gave_way=gave_way)


def reopen_entry(
    conn: Connection,
    page: Page,
    party_id: int,
    person: str | None,
    since: datetime | None = None,
    *,
    reaches_back: bool = False,
) -> None:
    claim_entry(
        conn,
        page,
        """party_id = %(party)s, role = %(role)s, person = %(person)s, note = NULL,
           status = CASE WHEN status = 'disabled' THEN 'unchecked' ELSE status END,
           valid = tstzrange(%(since)s, NULL), reaches_back = %(reaches_back)s, gave_way = false""",
        party=party_id,
        role="leader" if person else "party",
        person=person,
        since=since,
        reaches_back=reaches_back,
    )
    touch_history(conn, [party_id])


def claim_entry(conn: Connection, page: Page, changes: str | None = None, **values: object) -> None:
    """Make the entry the user's own, which no upgrade touches. `changes` are the assignments of an SQL UPDATE."""
    run(conn, "UPDATE core.pages SET origin = 'user' WHERE page_id = %(id)s", id=page.page_id)
    if changes is None:
        return
    run(conn, f"UPDATE core.pages SET {changes} WHERE page_id = %(id)s", id=page.page_id, **values)
    run(conn, "DELETE FROM queue.pages WHERE page_id = %(id)s", id=page.page_id)
    reconsider_page(conn, page.page_id)
    touch_history(conn, [page.party_id])


def add_entry(
    conn: Connection,
    party_id: int,
    platform: str,
    address: str,
    person: str | None,
    since: datetime | None,
    *,
    reaches_back: bool = False,
) -> None:
    run(
        conn,
        """INSERT INTO core.pages
               (platform, party_id, handle, account_ids, role, person, name, valid, reaches_back, origin)
           VALUES (%(platform)s, %(party)s, %(handle)s, %(ids)s, %(role)s, %(person)s, %(person)s,
                   tstzrange(%(since)s, NULL), %(reaches_back)s, 'user')""",
        platform=platform,
        party=party_id,
        role="leader" if person else "party",
        person=person,
        since=since,
        reaches_back=reaches_back,
        **handle_or_id(address),
    )
    touch_history(conn, [party_id])


def handle_or_id(address: str) -> dict[str, object]:
    is_id = address.isdigit() or address.startswith("did:")
    return {"handle": None, "ids": [address]} if is_id else {"handle": address, "ids": []}
