"""Writing reference data. A row is replaced only by one of the same origin or a higher one."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from collector.reference.bulk import run_on_rows
from collector.reference.countries import country_name
from collector.reference.election_store import store_elections, store_events
from collector.reference.facts import Facts, Origin, OutsideId, Position, Relation
from collector.reference.party_store import store_parties
from collector.reference.placing import place_parties
from db.connection import hold_lock, run
from db.touching import touch_history

MANY_COUNTRIES = 10


def store_facts(conn: Connection, facts: Facts, origin: Origin) -> list[str]:
    """Store them, and bring what is derived from them up to date. Returns notes on what was not taken."""
    notes = write_facts(conn, facts, origin)
    keys = {*facts.parties, *facts.corrections}
    keys |= {position.key for position in facts.positions} | {relation.key for relation in facts.relations}
    countries = run(conn, "SELECT DISTINCT country FROM core.parties WHERE key = ANY(%(keys)s)", keys=list(keys))
    refresh_countries(conn, {*countries.scalars(), *(election.country for election in facts.elections)})
    return notes


def write_facts(conn: Connection, facts: Facts, origin: Origin) -> list[str]:
    hold_lock(conn, "reference")
    countries = {party.country for party in facts.parties.values()} | {e.country for e in facts.elections}
    run_on_rows(
        conn,
        """INSERT INTO core.countries (country, name)
           SELECT country, name FROM jsonb_to_recordset(%(rows)s) r (country text, name text) ON CONFLICT DO NOTHING""",
        [{"country": code, "name": country_name(code)} for code in sorted(countries)],
    )
    store_parties(conn, facts, origin)
    _store_outside_ids(conn, facts.outside_ids, origin)
    _store_positions(conn, facts.positions, origin)
    _store_relations(conn, facts.relations, origin)
    store_events(conn, facts.events, origin)
    return store_elections(conn, facts.elections, origin)


def refresh_countries(conn: Connection, countries: Collection[str]) -> None:
    """Place their parties anew, and have the ETL redo all their weeks."""
    place_parties(conn, countries)
    if len(countries) >= MANY_COUNTRIES:  # the queries that follow cannot wait for autovacuum's statistics
        run(
            conn,
            "ANALYZE (SKIP_LOCKED) core.parties, core.placements, core.representations, core.elections, core.votes",
        )
    parties = run(conn, "SELECT party_id FROM core.parties WHERE country = ANY(%(codes)s)", codes=list(countries))
    touch_history(conn, parties.scalars().all())


def forget_events(conn: Connection) -> int:
    """Remove the user's events, and the elections that the user only announced. Returns how many."""
    announced = run(
        conn,
        """DELETE FROM core.elections e WHERE origin = 'user'
             AND NOT EXISTS (SELECT FROM core.votes v WHERE v.election_id = e.election_id) RETURNING country""",
    )
    countries = announced.scalars().all()
    refresh_countries(conn, countries)
    return len(countries) + run(conn, "DELETE FROM core.events WHERE origin = 'user'").rowcount


def _store_outside_ids(conn: Connection, ids: Sequence[OutsideId], origin: Origin) -> None:
    run_on_rows(
        conn,
        """INSERT INTO core.party_ids (source, source_id, party_id, label, origin)
           SELECT source, source_id, party_id, label, %(origin)s
           FROM jsonb_to_recordset(%(rows)s) r (key text, source text, source_id text, label text)
           JOIN core.parties USING (key) ON CONFLICT DO NOTHING""",
        ids,
        origin=origin,
    )


def _store_positions(conn: Connection, positions: Sequence[Position], origin: Origin) -> None:
    latest = {(p.key, p.dimension, p.source, p.valid_from): p for p in positions}
    run_on_rows(
        conn,
        """INSERT INTO core.positions AS old (party_id, dimension, source, valid_from, position, origin)
           SELECT party_id, dimension, source, valid_from, position, %(origin)s
           FROM jsonb_to_recordset(%(rows)s) r (key text, dimension text, source text, valid_from date, position float8)
           JOIN core.parties USING (key)
           ON CONFLICT (party_id, dimension, source, valid_from) DO UPDATE
           SET position = excluded.position, origin = excluded.origin WHERE old.origin <= excluded.origin""",
        list(latest.values()),
        origin=origin,
    )


def _store_relations(conn: Connection, relations: Sequence[Relation], origin: Origin) -> None:
    latest = {(relation.key, relation.represents): relation for relation in relations}
    run_on_rows(
        conn,
        """INSERT INTO core.representations AS old (party_id, represents, kind, weight, since, origin)
           SELECT party.party_id, other.party_id, kind, weight, since, %(origin)s
           FROM jsonb_to_recordset(%(rows)s) r (key text, represents text, kind text, weight float8, since date)
           JOIN core.parties party USING (key) JOIN core.parties other ON other.key = r.represents
           ON CONFLICT (party_id, represents) DO UPDATE
           SET kind = excluded.kind, weight = excluded.weight, since = excluded.since, origin = excluded.origin
           WHERE old.origin <= excluded.origin""",
        list(latest.values()),
        origin=origin,
    )
    # The user names all of a list's members, or all of a party's predecessors of one kind.
    run(
        conn,
        """DELETE FROM core.representations ours USING core.representations theirs
           WHERE ours.origin = 'builtin' AND theirs.origin = 'user' AND ours.kind = theirs.kind
             AND CASE ours.kind WHEN 'list' THEN ours.represents = theirs.represents
                                ELSE ours.party_id = theirs.party_id END""",
    )
