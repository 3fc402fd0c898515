"""Analysts' views of parties, their positions and votes, and events."""

from db.politics import DIMENSION_ENDS, DIMENSION_LABELS, DIMENSIONS, LEFT_RIGHT, OTHER_VOTES
from db.views.definition import Column, View
from db.views.shared_columns import COUNTRY, PARLGOV_ID, PARTY, PARTY_ID, SCALE
from db.vocabulary import DEFAULT_POSITION_SET, MODELLED

_SET_IN_USE = f"""coalesce(
    (SELECT position_set FROM results.runs ORDER BY run_id DESC LIMIT 1), '{DEFAULT_POSITION_SET}')"""
_SOURCES = "user, ches, parlgov, parlgov_calibrated, members (of a joint list) or predecessors"
_FURTHER_DIMENSIONS = [dimension for dimension in DIMENSIONS if dimension != LEFT_RIGHT]


def _position_on(day: str, dimension: str = LEFT_RIGHT) -> str:
    """A query for the party's position and its source. Only the default set has the further dimensions."""
    position_set = _SET_IN_USE if dimension == LEFT_RIGHT else f"'{DEFAULT_POSITION_SET}'"
    return f"""SELECT round((position + change_per_day * ({day} - valid_from))::numeric, 6)::float8 AS {dimension},
                      source
               FROM core.placements
               WHERE position_set = {position_set} AND dimension = '{dimension}' AND party_id = party.party_id
                 AND valid_from <= {day} AND {day} < valid_until"""


def _position_today(dimension: str) -> Column:
    low, high = DIMENSION_ENDS[dimension]
    return Column(
        f"(SELECT {dimension} FROM ({_position_on('current_date', dimension)}) p) AS {dimension}",
        f"{DIMENSION_LABELS[dimension]}: 0 is {low}, and 10 is {high}.",
        SCALE,
    )


def _outside_id(source: str) -> str:
    return f"""(SELECT source_id::integer FROM core.party_ids i
                WHERE i.party_id = party.party_id AND source LIKE '{source}%'
                ORDER BY source DESC, source_id LIMIT 1)"""


PARTIES = View(
    "parties",
    "A row for each party, with today's position in the set that the last ETL run used.",
    [
        PARTY_ID,
        PARLGOV_ID,
        PARTY[0],
        Column("party.name", "The name that its country uses today, in Latin letters."),
        Column("party.short_name", "Its usual short name or abbreviation."),
        Column("party.native_name", "Its name in its own language and script."),
        Column("position.left_right", "Position from left to right.", SCALE),
        Column(
            """CASE WHEN left_right < 1.5 THEN 'far left' WHEN left_right < 3.5 THEN 'left'
                    WHEN left_right < 5 THEN 'centre-left' WHEN left_right < 6.5 THEN 'centre-right'
                    WHEN left_right < 8.5 THEN 'right' WHEN left_right <= 10 THEN 'far right'
               END AS ideology_group""",
            "One of six groups, cut at 1.5, 3.5, 5, 6.5 and 8.5.",
        ),
        Column("position.source AS position_source", f"Where that position comes from: {_SOURCES}."),
        Column("party.active_from", "The day it was founded, if known."),
        Column("party.active_until", "The day it was dissolved or merged, if known."),
        Column(f"{_outside_id('partyfacts')} AS partyfacts_id", "Party Facts' id for the party."),
        Column(f"{_outside_id('ches')} AS ches_id", "Its id in the latest CHES wave that has it; CHES reuses ids."),
        Column("party.english_name", "Its name in English, if known."),
        Column("party.colour", "Its usual colour, as #rrggbb, if known."),
        Column("party.key AS party_key", "An id that is the same in every installation."),
        *map(_position_today, _FURTHER_DIMENSIONS),
    ],
    f"""FROM core.parties party LEFT JOIN LATERAL ({_position_on("current_date")}) position ON true
        WHERE party.same_as IS NULL""",
)

PARTY_ALIASES = View(
    "party_aliases",
    "A row for each name by which an import or a search finds a party.",
    [
        *PARTY,
        Column("x.alias", "A present, former, native, English or short name."),
        Column(
            r"lower(regexp_replace(normalize(x.alias, NFKD), '[\u0300-\u036f]', '', 'g')) AS folded",
            "The same in lower case and without accents, for searching.",
        ),
    ],
    "FROM core.party_aliases x JOIN core.parties party USING (party_id)",
)

PARTY_RELATIONS = View(
    "party_relations",
    "A row for each tie between two parties.",
    [
        *PARTY,
        Column(
            """CASE x.kind WHEN 'list' THEN 'member of' WHEN 'credited' THEN 'credited to'
                           WHEN 'split' THEN 'split from' ELSE x.kind || ' of' END AS relation""",
            "member of (a joint list), successor of, merger of, split from, or credited to (the other has its votes "
            "in some election).",
        ),
        Column("other.party_id AS other_party_id", "This database's id for the other party."),
        Column("other.short_name AS other_party", "The other party's short name."),
        Column("x.weight", "A member's or predecessor's part, relative to the others'."),
        Column("x.since", "The day of the succession, merger or split, if known."),
    ],
    """FROM core.representations x JOIN core.parties party USING (party_id)
       JOIN core.parties other ON other.party_id = x.represents""",
)

POSITIONS = View(
    "positions",
    "A row for each party, dimension and date on which it was placed, in the set that the last ETL run used.",
    [
        *PARTY,
        Column("x.dimension", f"One of {', '.join(DIMENSIONS)}."),
        Column("x.placed_on AS date", "The day that the position describes; NULL where its source gives none."),
        Column("x.position", "The position on that day.", SCALE),
        Column("x.source", f"Where it comes from: {_SOURCES}."),
        Column(
            "x.source IN ('ches', 'user') AS expert",
            "True for a placement by CHES's experts or by you. False for a default: ParlGov's undated value, "
            "which may be that of the party's family, or one derived from other parties.",
        ),
        Column("x.position_set", "The set of positions."),
        Column("nullif(x.valid_from, '0001-01-01') AS valid_from", "The row holds from this day; NULL is always."),
        Column("nullif(x.valid_until, '9999-01-01') AS valid_until", "It holds until the day before; NULL is open."),
        Column("x.change_per_day", "How fast the position moves towards the next survey's."),
    ],
    # A party's first position also holds for the time before, in a row of core.placements that repeats its date.
    f"""FROM (
            SELECT DISTINCT ON (party_id, dimension, source, placed_on) * FROM core.placements
            WHERE position_set = CASE dimension WHEN '{LEFT_RIGHT}' THEN {_SET_IN_USE} ELSE '{DEFAULT_POSITION_SET}' END
            ORDER BY party_id, dimension, source, placed_on, valid_from DESC
        ) x JOIN core.parties party USING (party_id)""",
)

VOTES = View(
    "votes",
    "A row for each election and party.",
    [
        *PARTY,
        Column("e.date", "Election day."),
        Column("e.type", "parliament or ep (European Parliament)."),
        Column("v.vote_share", "What the party or list won.", "percent"),
        Column("position.left_right", "Its position on that day.", SCALE),
        Column(
            f"""nullif(concat_ws(' and a ', CASE WHEN left_right IS NULL THEN 'position' END, CASE WHEN NOT EXISTS (
                    SELECT FROM core.counted_pages p WHERE p.platform = '{MODELLED}' AND (
                        p.party_id = party.party_id OR p.party_id IN (
                            SELECT party_id FROM core.representations
                            WHERE represents = party.party_id AND kind <> 'split'))
                ) THEN 'page' END), '') AS lacks""",
            "What keeps it out of the Facebook estimates: a position, a page, or both. NULL if it is covered.",
        ),
        Column(
            "e.date = max(e.date) OVER (PARTITION BY party.country, e.type) AS latest",
            "True for the last election of its type.",
        ),
        Column("e.source", "Where the vote shares come from."),
        Column("position.source AS position_source", f"Where the position comes from: {_SOURCES}."),
        Column("e.correction", "What we changed in the source's result, and on what grounds."),
    ],
    f"""FROM core.votes v JOIN core.elections e USING (election_id) JOIN core.parties party USING (party_id)
        LEFT JOIN LATERAL ({_position_on("e.date")}) position ON true""",
)

EVENTS = View(
    "events",
    "A row for each country and event: every election, with or without a result, and the events that you imported.",
    [
        COUNTRY,
        Column("x.date", "The day."),
        Column("x.kind", f"parliament, ep, {', '.join(OTHER_VOTES)}, or a word of your own."),
        Column("x.label", "What happened."),
        Column("x.is_vote", "True for a vote, around which pages are visited more often."),
        Column("x.source", "Where it comes from."),
        Column("x.has_result", "True for an election whose result we have. No other event anchors an estimate."),
    ],
    f"""FROM (
            SELECT country, date, type AS kind,
                   CASE type WHEN 'ep' THEN 'European election' ELSE 'Parliamentary election' END AS label,
                   true AS is_vote, source,
                   EXISTS (SELECT FROM core.votes v WHERE v.election_id = e.election_id) AS has_result
            FROM core.elections e
            UNION ALL
            SELECT c.country, date, kind, label, kind IN {OTHER_VOTES}, origin::text, false
            FROM core.events e JOIN core.countries c ON c.country = coalesce(e.country, c.country)
        ) x""",
)

COUNTRIES = View(
    "countries",
    "A row for each country.",
    [COUNTRY, Column("x.name", "Its name in English."), Column("x.term_years", "Its parliament's term.", "years")],
    "FROM core.countries x",
)

VIEWS = [COUNTRIES, PARTIES, PARTY_ALIASES, PARTY_RELATIONS, POSITIONS, VOTES, EVENTS]
