"""Columns that several views have. Each expects its table under the alias that it uses."""

from db.views.definition import Column
from db.vocabulary import REACTION_TYPES

SCALE = "0 to 10"
PLATFORM = Column("x.platform", "Where it was published. Platforms are never mixed in one figure.")
COUNTRY = Column("x.country", "ISO 3166 alpha-2 code (GB, GR).")
WEEK = Column("x.week", "The Monday, 00:00 UTC, on which the week starts.")
PARTY_ID = Column("party.party_id", "This database's id for the party.")
PARLGOV_ID = Column("party.parlgov_id", "ParlGov's id for the party.")
PARTY = [
    Column("party.country", COUNTRY.description),
    PARTY_ID,
    PARLGOV_ID,
    Column("party.short_name AS party", "The party's short name."),
]
PAGE_ID = Column("x.page_id", "This database's id for the page.")
POST_ID = Column("x.post_id", "The platform's id for the post, as text: on Facebook it can have 18 digits.")
RUN_ID = Column("x.run_id", "The ETL run that made the row; see runs.")
POSITION_SET = Column("run.position_set", "The set of left-right positions that was used.")
PROVISIONAL = Column("x.provisional", "True while the period is open or posts still await their re-read.")
SIMULATED = Column(
    "EXISTS (SELECT FROM core.state WHERE key = 'simulated') AS simulated",
    "True in a database of simulated data, such as the demo's.",
)
COUNTS = [
    Column(
        "x.reactions",
        "Reactions of all types; likes on Bluesky, favourites on Mastodon. NULL is unknown, never zero.",
        "count",
    ),
    Column("x.comments", "Comments.", "count"),
    Column("x.shares", "Shares.", "count"),
    Column("x.views", "Video views.", "count"),
    Column("x.plays", "Video plays, which Facebook counts more generously than views.", "count"),
    *(Column(f"x.{name}", f"Reactions of the type '{kind}'.", "count") for kind, name in REACTION_TYPES.items()),
]
REPRESENTATION = [
    Column("x.parties", "Parties with a position and usable data.", "count"),
    Column("x.vote_covered", "What those parties won in the latest earlier ballot.", "percent"),
    Column("x.parties_missing", "Parties with a position, and a page or votes, but no usable data."),
]
