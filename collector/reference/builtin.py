"""Loading the built-in tables, on the first start and after an upgrade that changed them."""

import csv
import hashlib
import json
from datetime import date
from pathlib import Path

from sqlalchemy import Connection

from collector.reference.store import Election, Facts, Party, Position, store_facts
from db.connection import get_state, hold_lock, run, set_state

DATA = Path(__file__).parent / "data"


def sync_builtin(conn: Connection, folder: Path = DATA) -> bool:
    """Returns whether anything had to be loaded."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.csv")))).hexdigest()
    if get_state(conn, "reference") == digest:
        return False
    hold_lock(conn, "reference")
    if get_state(conn, "reference") == digest:
        return False
    run(
        conn,
        """DELETE FROM core.positions WHERE origin = 'builtin';
           DELETE FROM core.representations WHERE origin = 'builtin';
           DELETE FROM core.party_ids;
           DELETE FROM core.elections WHERE origin = 'builtin'""",
    )
    store_facts(conn, _read_facts(folder), "builtin")
    run(
        conn,
        """INSERT INTO core.party_ids SELECT source, source_id, party_id
           FROM json_to_recordset(%(links)s) l (source text, source_id text, party text)
           JOIN core.parties ON key = party;
           UPDATE core.countries c SET term_years = t.term_years
           FROM json_to_recordset(%(terms)s) t (country text, term_years integer) WHERE t.country = c.country""",
        links=json.dumps(_read(folder, "links")),
        terms=json.dumps(_read(folder, "countries")),
    )
    for row in _read(folder, "pages"):
        _store_page(conn, row)
    set_state(conn, "reference", digest)
    return True


def _read_facts(folder: Path) -> Facts:
    facts = Facts()
    for row in _read(folder, "parties"):
        key = row["party"]
        facts.parties[key] = Party(
            key,
            row["country"],
            row["short_name"],
            row["name"],
            row["native_name"] or None,
            int(key) if key.isdigit() else None,
            _date(row["active_from"]),
            _date(row["active_until"]),
        )
    facts.positions = [
        Position(row["party"], row["source"], float(row["left_right"]), _date(row["valid_from"]) or date.min)
        for row in _read(folder, "positions")
    ]
    for row in _read(folder, "elections"):
        votes = {key: float(share) for key, share in (vote.split("=") for vote in row["votes"].split())}
        day = date.fromisoformat(row["date"])
        facts.elections.append(Election(row["country"], day, row["type"], row["source"], votes))
    facts.representations = [
        (row["party"], row["represents"], float(row["weight"])) for row in _read(folder, "representations")
    ]
    return facts


def _store_page(conn: Connection, row: dict[str, str]) -> None:
    """Neither a user's choice of pages nor what a visit has verified is ever overwritten."""
    run(
        conn,
        """INSERT INTO core.pages AS old (builtin_key, platform, party_id, handle, account_ids, name, origin)
           SELECT %(key)s, 'facebook', party_id, %(handle)s, %(ids)s, %(name)s, 'builtin' FROM core.parties party
           WHERE key = %(party)s AND NOT EXISTS (
               SELECT FROM core.pages p WHERE p.origin = 'user' AND p.platform = 'facebook'
                 AND (p.party_id = party.party_id OR p.handle = %(handle)s OR p.account_ids && %(ids)s::text[]))
           ON CONFLICT (builtin_key) DO UPDATE
           SET handle = excluded.handle, account_ids = excluded.account_ids, name = excluded.name
           WHERE old.origin = 'builtin' AND old.status <> 'verified'""",
        key=row["page"],
        party=row["page"].partition("/")[0],
        handle=row["handle"] or None,
        ids=row["id"].split(),
        name=row["name"] or None,
    )


def _read(folder: Path, table: str) -> list[dict[str, str]]:
    with (folder / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _date(text: str) -> date | None:
    return date.fromisoformat(text) if text else None
