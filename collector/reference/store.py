"""Writing reference data. A row is replaced only by one of the same origin or a higher one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Literal

import orjson
from sqlalchemy import Connection

from collector.reference.countries import country_name
from db.connection import hold_lock, run
from db.touching import touch_history

Origin = Literal["builtin", "dataset", "user"]
SAME_ELECTION_DAYS = 15  # sources date a two-round election by either round


@dataclass(frozen=True)
class Party:
    key: str
    country: str
    short_name: str
    name: str
    native_name: str | None = None
    parlgov_id: int | None = None
    active_from: date | None = None
    active_until: date | None = None


@dataclass(frozen=True)
class Position:
    key: str
    source: str
    left_right: float | None
    valid_from: date = date.min


@dataclass
class Election:
    country: str
    date: date
    type: str
    source: str
    votes: dict[str, float] = field(default_factory=dict)  # by party key; none for an election to come


@dataclass
class Facts:
    parties: dict[str, Party] = field(default_factory=dict)
    positions: list[Position] = field(default_factory=list)
    elections: list[Election] = field(default_factory=list)
    representations: list[tuple[str, str, float]] = field(default_factory=list)  # party, list and weight


def store_facts(conn: Connection, facts: Facts, origin: Origin) -> None:
    hold_lock(conn, "reference")
    countries = {party.country for party in facts.parties.values()} | {e.country for e in facts.elections}
    _insert(
        conn,
        "INSERT INTO core.countries SELECT * FROM {rows} r (country text, name text) ON CONFLICT DO NOTHING",
        [{"country": code, "name": country_name(code)} for code in sorted(countries)],
    )
    _store_parties(conn, facts.parties.values(), origin)
    _insert(
        conn,
        """INSERT INTO core.positions AS old
           SELECT party_id, source, valid_from, left_right, %(origin)s
           FROM {rows} r (key text, source text, valid_from date, left_right float8) JOIN core.parties USING (key)
           ON CONFLICT (party_id, source, valid_from) DO UPDATE
           SET left_right = excluded.left_right, origin = excluded.origin WHERE old.origin <= excluded.origin""",
        list({(p.key, p.source, p.valid_from): asdict(p) for p in facts.positions}.values()),
        origin=origin,
    )
    _insert(
        conn,
        """INSERT INTO core.representations SELECT a.party_id, b.party_id, %(origin)s, weight
           FROM {rows} r (page_of text, represents text, weight float8)
           JOIN core.parties a ON a.key = page_of JOIN core.parties b ON b.key = represents ON CONFLICT DO NOTHING""",
        [{"page_of": party, "represents": other, "weight": weight} for party, other, weight in facts.representations],
        origin=origin,
    )
    for election in facts.elections:
        _store_election(conn, election, origin)
    changed = run(
        conn,
        """SELECT party_id FROM core.parties WHERE country = ANY(%(countries)s)
           OR key = ANY(%(keys)s)""",
        countries=list(countries),
        keys=[position.key for position in facts.positions],
    )
    touch_history(conn, changed.scalars().all())


def _store_parties(conn: Connection, parties: Iterable[Party], origin: Origin) -> None:
    # Whoever writes may fill a blank, but only an origin at least as high may change a value.
    changes = ", ".join(
        f"""{name} = CASE WHEN old.origin <= excluded.origin THEN coalesce(excluded.{name}, old.{name})
                          ELSE coalesce(old.{name}, excluded.{name}) END"""
        for name in ("short_name", "name", "native_name", "active_from", "active_until")
    )
    columns = ", ".join(Party.__dataclass_fields__)
    _insert(
        conn,
        f"""INSERT INTO core.parties AS old ({columns}, origin)
            SELECT {columns}, %(origin)s FROM jsonb_populate_recordset(NULL::core.parties, %(rows)s)
            ON CONFLICT (key) DO UPDATE SET {changes}, origin = greatest(old.origin, excluded.origin)""",
        [asdict(party) for party in parties],
        origin=origin,
    )


def _store_election(conn: Connection, election: Election, origin: Origin) -> None:
    values = {**asdict(election), "origin": origin, "days": SAME_ELECTION_DAYS, "has_votes": bool(election.votes)}
    del values["votes"]
    # An election that is only announced gives way to any result, and never displaces one.
    same = "country = %(country)s AND type = %(type)s AND abs(date - %(date)s) <= %(days)s"
    election_id = run(
        conn,
        f"""DELETE FROM core.elections e WHERE {same}
              AND (NOT EXISTS (SELECT FROM core.votes v WHERE v.election_id = e.election_id)
                   OR origin <= %(origin)s AND %(has_votes)s);
            INSERT INTO core.elections (country, date, type, source, origin)
            SELECT %(country)s, %(date)s, %(type)s, %(source)s, %(origin)s
            WHERE NOT EXISTS (SELECT FROM core.elections WHERE {same}) RETURNING election_id""",
        **values,
    ).scalar()
    if election_id:
        _insert(
            conn,
            """INSERT INTO core.votes SELECT %(id)s, party_id, share
               FROM {rows} r (key text, share float8) JOIN core.parties USING (key)""",
            [{"key": key, "share": share} for key, share in election.votes.items()],
            id=election_id,
        )


def _insert(conn: Connection, statement: str, rows: Sequence[Mapping[str, Any]], **values: Any) -> None:
    if rows:
        statement = statement.replace("{rows}", "jsonb_to_recordset(%(rows)s)")
        run(conn, statement, rows=orjson.dumps(rows).decode().replace("\\u0000", ""), **values)
