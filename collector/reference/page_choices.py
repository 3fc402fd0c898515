"""The user's decisions about pages. Each makes the entry the user's own, which no upgrade then touches."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from collector.pages import Page, load_pages, note_event
from db.connection import run
from db.errors import InputError
from db.touching import touch_history


def set_party_pages(
    conn: Connection, party_id: int, platform: str, addresses: Sequence[str], now: datetime
) -> list[str]:
    """Make these the party's pages on one platform. Returns what changed."""
    current = [
        page for page in load_pages(conn, platform=platform) if page.party_id == party_id and page.is_followed(now)
    ]
    kept = [page for page in current if {page.handle, *page.account_ids} & set(addresses)]
    dropped = [page for page in current if page not in kept]
    added = [a for a in addresses if not any(a in (page.handle, *page.account_ids) for page in kept)]
    for page in kept:
        _claim(conn, page, "status = status")
    notes = []
    for address in added:
        if dropped:
            notes.append(replace_page(conn, dropped.pop(0), address, now))
        else:
            _add_page(conn, party_id, platform, address, None)
    for page in dropped:
        _claim(conn, page, "valid = valid * tstzrange(NULL, %(now)s)", now=now)
        notes.append(f"{page.label}: no longer followed; its past still counts")
    return notes


def replace_page(conn: Connection, page: Page, address: str, since: datetime) -> str:
    """A verified page keeps its past, and the new one takes over. An unverified entry was simply wrong."""
    for other in load_pages(conn, platform=page.platform):
        if other != page and other.is_followed(since) and address in (other.handle, *other.account_ids):
            raise InputError(f"{address} is already counted as {other.label}. Disable that entry first.")
    note_event(conn, page.page_id, since, "replaced", f"{page.address} -> {address}")
    was_visited = run(
        conn, "SELECT bool_or(matches) FROM core.page_readings WHERE page_id = %(id)s", id=page.page_id
    ).scalar()
    if was_visited:
        _claim(conn, page, "valid = valid * tstzrange(NULL, %(since)s)", since=since)
        _add_page(conn, page.party_id, page.platform, address, since)
        return f"{page.label}: counts until {since:%Y-%m-%d}, and {address} from then on"
    _claim(
        conn,
        page,
        "handle = %(handle)s, account_ids = %(ids)s, name = NULL, note = NULL, status = 'unchecked'",
        **_entry(address),
    )
    return f"{page.label}: replaced by {address}"


def accept_page(conn: Connection, page: Page, now: datetime) -> None:
    """Take what the last visit found as the party's page, or count a disabled page again."""
    if page.status == "disabled":
        _claim(conn, page, "status = 'unchecked', note = NULL")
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
    _claim(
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
    _claim(conn, page, "status = 'disabled'")
    note_event(conn, page.page_id, now, "disabled")


def _claim(conn: Connection, page: Page, changes: str, **values: object) -> None:
    run(
        conn,
        f"""UPDATE core.pages SET {changes}, origin = 'user' WHERE page_id = %(id)s;
            DELETE FROM queue.pages WHERE page_id = %(id)s""",
        id=page.page_id,
        **values,
    )
    touch_history(conn, [page.party_id])


def _add_page(conn: Connection, party_id: int, platform: str, address: str, since: datetime | None) -> None:
    run(
        conn,
        """INSERT INTO core.pages (platform, party_id, handle, account_ids, valid, origin)
           VALUES (%(platform)s, %(party)s, %(handle)s, %(ids)s, tstzrange(%(since)s, NULL), 'user')""",
        platform=platform,
        party=party_id,
        since=since,
        **_entry(address),
    )
    touch_history(conn, [party_id])


def _entry(address: str) -> dict[str, object]:
    is_id = address.isdigit() or address.startswith("did:")
    return {"handle": None, "ids": [address]} if is_id else {"handle": address, "ids": []}
