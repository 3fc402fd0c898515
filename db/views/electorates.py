"""Analysts' views of what lies behind the headline: its parties, its changes, and its other dimensions."""

from db.changes import split
from db.views.definition import Column, View
from db.views.estimate_columns import TARGET, grounds, unplaced
from db.views.shared_columns import COUNTRY, PARTY, POSITION_SET, RUN_ID, SCALE, SIMULATED, WEEK
from db.vocabulary import TARGETS

_DIMENSION = Column("x.dimension", "left_right, economic, galtan, european_integration or immigration; see positions.")
_MEANINGS = {"ideology": "Mean position of the parties", "polarization": "Dalton's index of their spread"}


def _index_columns(target: str) -> list[Column]:
    return [
        Column(f"x.{target}", f"{_MEANINGS[target]}, weighted by their support; NULL if withheld.", SCALE),
        Column(
            f"CASE WHEN x.{target} IS NOT NULL THEN greatest(0, x.{target} - x.{target}_margin) END AS {target}_low",
            "Lower end of its 90% interval.",
            SCALE,
        ),
        Column(
            f"CASE WHEN x.{target} IS NOT NULL THEN least(10, x.{target} + x.{target}_margin) END AS {target}_high",
            "Upper end of that interval.",
            SCALE,
        ),
        Column(
            f"x.{target}_noise",
            "Its standard error without the polls' common miss, by which changes are judged.",
            "points",
        ),
    ]


DIMENSION_WEEKS = View(
    "dimension_weeks",
    "A row for each country, week and dimension: both indices of the parties' support.",
    [
        COUNTRY,
        WEEK,
        _DIMENSION,
        *(column for target in TARGETS for column in _index_columns(target)),
        Column("e.basis", "What the support rests on: polls, ballots, or blended (ballots with few or old polls)."),
        Column("e.provisional", "True while the week is open."),
        *grounds("e"),
        *unplaced("x"),
        Column("x.reason", "Why the indices are withheld."),
        POSITION_SET,
        RUN_ID,
        SIMULATED,
        Column("e.relisted", "True if a party joined or left a joint list in this week, which moves its position."),
    ],
    """FROM results.dimension_weeks x JOIN results.runs run USING (run_id)
       JOIN results.electorates e ON (e.country, e.week) = (x.country, x.week)""",
)
DIMENSION_ELECTIONS = View(
    "dimension_elections",
    "A row for each election with vote shares, and each dimension.",
    [
        COUNTRY,
        Column("x.date", "Election day."),
        Column("x.type", "parliament or ep (European Parliament)."),
        _DIMENSION,
        *(Column(f"x.{target}", f"{_MEANINGS[target]}, weighted by their votes.", SCALE) for target in TARGETS),
        Column("x.vote_covered", "What the parties with a position on this dimension won.", "percent"),
        POSITION_SET,
        RUN_ID,
    ],
    "FROM results.dimension_elections x JOIN results.runs run USING (run_id)",
)
HEADLINE_PARTIES = View(
    "headline_parties",
    "A row for each party and week: the support and the position that the headline is made of.",
    [
        COUNTRY,
        WEEK,
        *PARTY[1:],
        Column("p.share", "Its estimated support.", "percent"),
        Column("nullif(p.position, 'NaN') AS left_right", "Its position at the end of the week.", SCALE),
        Column(
            "CASE WHEN p.position <> 'NaN' THEN p.share / nullif(x.placed, 0) END AS weight",
            "Its support among the parties that have a position.",
            "0 to 1",
        ),
        SIMULATED,
    ],
    """FROM results.electorates x, unnest(x.party_ids, x.shares, x.positions) p (party_id, share, position)
       JOIN core.parties party USING (party_id)""",
)
CHANGES = View(
    "changes",
    "A row for each country, week, target, party and cause: the headline's change from the week before, split up. "
    "Summed over several weeks, the rows add up to the change over all of them.",
    [
        COUNTRY,
        WEEK,
        Column("part.target", TARGET.description),
        *PARTY[1:],
        Column("part.cause", "support if the party gained or lost voters, position if the party itself moved."),
        Column("part.points", "How far that moved the index.", "points"),
        SIMULATED,
    ],
    f"""FROM results.electorates x, LATERAL ({split("x.country", "x.week - 7", "x.week")}) part
        JOIN core.parties party USING (party_id)""",
)
POSITION_DEPENDENCE = View(
    "position_dependence",
    "A row for each country, week and target: how much the headline depends on whose positions are used.",
    [
        COUNTRY,
        WEEK,
        Column("t.target", TARGET.description),
        Column("t.value", "The index of the parties' support, from left to right.", SCALE),
        Column(
            "t.alternative",
            "The same with ParlGov's positions, calibrated, preferred to CHES's. "
            "Under the position set parlgov, the same with the default set.",
            SCALE,
        ),
        Column("t.alternative - t.value AS difference", "How far the other source moves it.", "points"),
        SIMULATED,
    ],
    """FROM results.electorates x JOIN results.dimension_weeks d USING (country, week), LATERAL (VALUES
           ('ideology', d.ideology, x.other_ideology), ('polarization', d.polarization, x.other_polarization)
       ) t (target, value, alternative)
       WHERE d.dimension = 'left_right'""",
)

VIEWS = [DIMENSION_WEEKS, DIMENSION_ELECTIONS, HEADLINE_PARTIES, CHANGES, POSITION_DEPENDENCE]
