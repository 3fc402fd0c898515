"""A user's own table of parties: their names, positions, pages, leaders and ties. A blank cell leaves what we have."""

import re
from datetime import date, datetime

import polars as pl
from sqlalchemy import Connection

from collector.reference import user_pages, user_positions, user_relations
from collector.reference.countries import country_code
from collector.reference.directory import Directory
from collector.reference.facts import Alias, Facts, Party
from collector.reference.naming import Naming
from collector.reference.store import store_facts
from collector.tables.table import Row, Table

FIELDS = {
    "country": ["country", "country_code"],
    "name": ["name", "party", "party_name", "english_name", "short_name"],
    "party": ["party"],
    "role": ["role"],
    "parlgov_id": ["parlgov_id"],
    "short_name": ["short_name", "abbreviation"],
    "new_name": ["new_name"],
    "aliases": ["aliases", "alias"],
    "colour": ["colour", "color"],
    "active_from": ["active_from"],
    "active_until": ["active_until"],
    **user_positions.FIELDS,
    **user_relations.FIELDS,
    **user_pages.FIELDS,
}
ROLES = {"party": "party", **dict.fromkeys(["leader", "party leader", "politician", "candidate"], "leader")}
LONGEST_NAME = 200


def import_user_parties(
    conn: Connection, table: Table, now: datetime, *, add_parties: bool, expects_new: bool
) -> list[str]:
    """Without `expects_new`, an unknown party in a known country is taken for a slip. Returns what changed."""
    table = table.using(FIELDS, ["country", "name"])
    if "dimension" in table or not expects_new:
        table = user_positions.as_positions(table)
    facts = Facts()
    naming = Naming(Directory(conn), facts, add_parties=add_parties)
    pages = user_pages.WantedPages(conn, naming.directory, now)
    positions = user_positions.GivenPositions()
    own_rows = []
    leaders_rows = []
    for row in _rows(table):
        try:
            row["country"] = country_code(row["country"])
            if row["role"] == "leader" or (row["role"] is None and pages.names_a_leader(row)):
                leaders_rows.append(row)
                continue
            party = _party(naming, pages, row, expects_new=expects_new)
            _describe(naming, party, row)
            positions.add(party, row)
            own_rows.append((party, row))
        except ValueError as error:
            naming.complain(row, error)
    # These may name a party that a later row adds.
    relations = user_relations.GivenRelations(conn, naming)
    for party, row in own_rows:
        try:
            relations.add(party, row)
            pages.add_own(party, row, facts)
        except ValueError as error:
            naming.complain(row, error)
    for row in leaders_rows:
        try:
            pages.add_leaders(naming, row)
        except ValueError as error:
            naming.complain(row, error)
    table.refuse_rows(sorted(naming.problems))
    facts.positions = positions.given()
    positions.take_back(conn)
    relations.take_back()
    store_facts(conn, facts, "user")
    notes = [*naming.notes, *positions.outlasting(conn), *pages.store()]
    if table.unread:
        notes.append(f"Columns not read: {', '.join(table.unread)[:300]}")
    parties = len({party.key for party, _ in own_rows})
    of_leaders = f", leaders: {len(leaders_rows)}" if leaders_rows else ""
    return [*notes, f"Imported parties: {parties}, positions: {len(facts.positions)}{of_leaders}"]


def _rows(table: Table) -> list[Row]:
    table.require("country")
    names = ("name", "party", "short_name", "new_name")
    for field in names:
        table.refuse(field, table.names(field).str.len_chars() > LONGEST_NAME, f"keep to {LONGEST_NAME} characters")
    colours = table.values("colour").str.to_lowercase().str.strip_prefix("#")
    table.refuse("colour", ~colours.str.contains("^[0-9a-f]{6}$"), "write a colour such as #e4003b")
    return table.rows(
        *(table.names(field) for field in ("country", "aliases", *names, *user_relations.FIELDS)),
        *(table.values(field) for field in ("parlgov_id", *user_pages.FIELDS)),
        table.choices("role", ROLES, "write party or leader"),
        pl.Series("colour", "#" + colours),
        table.days("active_from"),
        table.days("active_until"),
        *user_positions.columns(table),
    )


def _party(naming: Naming, pages: user_pages.WantedPages, row: Row, *, expects_new: bool) -> Party:
    country = row["country"]
    name = row["name"] or row["party"]
    if party := naming.find(country, name, row["parlgov_id"]):
        return party
    if not row["parlgov_id"] and row["party"] != name and (party := naming.find(country, row["party"])):
        if row["role"] is None:
            raise ValueError(f"say in a column role whether {name!r} is the party {party.name} or its leader")
        return party
    owner = pages.owner(row)
    is_new = naming.add_parties or any(row[field] for field in user_relations.FIELDS)
    if owner and owner.country == country and owner.key not in naming.facts.corrections and not is_new:
        naming.note(f"{country} {name}: taken to be {owner.name}, whose page it names")
        return owner
    is_doubtful = not expects_new and country in naming.countries
    remedy = "or pass --add-parties if it is a new party" if is_doubtful else None
    return naming.create(country, name, row["parlgov_id"], remedy=remedy)


def _describe(naming: Naming, party: Party, row: Row) -> None:
    given = {field: row[field] for field in ("short_name", "colour", "active_from", "active_until") if row[field]}
    if row["new_name"]:
        given["name"] = row["new_name"]
    corrections = naming.facts.corrections.setdefault(party.key, {})
    corrections.update(given)
    active_from = corrections.get("active_from") or party.active_from or date.min
    active_until = corrections.get("active_until") or party.active_until or date.max
    if active_from > active_until:
        raise ValueError("active_from is after active_until")
    aliases = [alias for alias in re.split(r"\s*[;|]\s*", row["aliases"] or "") if alias]
    for alias in filter(None, [*aliases, row["new_name"]]):
        naming.facts.aliases.append(Alias(party.key, alias))
        naming.directory.add_alias(party, alias)
    # Another party keeps a short name that it had first.
    if row["short_name"] and not naming.directory.current_namesakes(party.country, row["short_name"]):
        naming.facts.aliases.append(Alias(party.key, row["short_name"], main=True))
        naming.directory.add_alias(party, row["short_name"])
