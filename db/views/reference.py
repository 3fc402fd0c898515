"""Analysts' views of parties and their votes."""

from db.views.definition import Column, View
from db.views.shared_columns import COUNTRY, PARLGOV_ID, PARTY, PARTY_ID, SCALE
from db.vocabulary import DEFAULT_POSITION_SET

_POSITION = f"""LEFT JOIN core.set_positions position
    ON position.party_id = party.party_id AND valid_from <= {{0}} AND {{0}} < valid_until AND position_set = coalesce(
        (SELECT position_set FROM results.runs ORDER BY run_id DESC LIMIT 1), '{DEFAULT_POSITION_SET}')"""
_OUTSIDE_ID = """(SELECT source_id::integer FROM core.party_ids i WHERE i.party_id = party.party_id
                  AND source LIKE '{}%' ORDER BY source DESC, source_id LIMIT 1)"""

PARTIES = View(
    "parties",
    "A row for each party, with today's position in the set that the last ETL run used.",
    [
        PARTY_ID,
        PARLGOV_ID,
        PARTY[0],
        Column("party.name", "The party's name, in English where the source has one."),
        Column("party.short_name", "Its abbreviation."),
        Column("party.native_name", "Its name in its own language."),
        Column("position.left_right", "Position from left to right.", SCALE),
        Column(
            """CASE WHEN left_right < 1.5 THEN 'far left' WHEN left_right < 3.5 THEN 'left'
                    WHEN left_right < 5 THEN 'centre-left' WHEN left_right < 6.5 THEN 'centre-right'
                    WHEN left_right < 8.5 THEN 'right' WHEN left_right <= 10 THEN 'far right'
               END AS ideology_group""",
            "One of six groups, cut at 1.5, 3.5, 5, 6.5 and 8.5.",
        ),
        Column("position.source AS position_source", "Where the position comes from."),
        Column("party.active_from", "The day it was founded, if known."),
        Column("party.active_until", "The day it was dissolved or merged, if known."),
        Column(f"{_OUTSIDE_ID.format('partyfacts')} AS partyfacts_id", "Party Facts' id for the party."),
        Column(
            f"{_OUTSIDE_ID.format('ches')} AS ches_id", "Its id in the latest CHES wave that has it; CHES reuses ids."
        ),
    ],
    f"FROM core.parties party {_POSITION.format('current_date')}",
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
            """nullif(concat_ws(' and a ', CASE WHEN left_right IS NULL THEN 'position' END, CASE WHEN NOT EXISTS (
                   SELECT FROM core.counted_pages p WHERE p.platform = 'facebook' AND (
                       p.party_id = party.party_id OR p.party_id IN (
                           SELECT party_id FROM core.representations WHERE represents = party.party_id))
               ) THEN 'page' END), '') AS lacks""",
            "What keeps it out of the Facebook estimates: a position, a page, or both. NULL if it is covered.",
        ),
        Column(
            "e.date = max(e.date) OVER (PARTITION BY party.country, e.type) AS latest",
            "True for the last election of its type.",
        ),
        Column("e.source", "Where the vote shares come from."),
    ],
    f"""FROM core.votes v JOIN core.elections e USING (election_id) JOIN core.parties party USING (party_id)
        {_POSITION.format("e.date")}""",
)

COUNTRIES = View(
    "countries",
    "A row for each country.",
    [COUNTRY, Column("x.name", "Its name in English."), Column("x.term_years", "Its parliament's term.", "years")],
    "FROM core.countries x",
)

VIEWS = [COUNTRIES, PARTIES, VOTES]
