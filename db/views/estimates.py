"""Analysts' views of the estimates."""

from db.views.definition import Column, View
from db.views.shared_columns import (
    COUNTRY,
    PARTY,
    PLATFORM,
    POSITION_SET,
    PROVISIONAL,
    REPRESENTATION,
    RUN_ID,
    SCALE,
    SIMULATED,
    WEEK,
)
from db.vocabulary import TARGETS

_JOINS = """JOIN results.runs run USING (run_id)
    LEFT JOIN core.terms term ON term.country = x.country AND elected_on < x.week + 7 AND x.week + 7 <= replaced_on"""
_ESTIMATE = [
    COUNTRY,
    WEEK,
    Column("x.model", "The model's name; see models."),
    Column("x.target", "ideology or polarization."),
    Column("x.value", "The estimate for the window that ends with the week; NULL if withheld.", SCALE),
    Column("x.low", "Lower end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column("x.high", "Upper end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column(
        "x.ewma",
        "Exponentially weighted moving average, with a half-life of three estimates; "
        "anchored series restart at each ballot.",
        SCALE,
    ),
    Column("x.basis", "facebook, blended (ballots, moved by Facebook) or ballots (Facebook data is thin)."),
    Column("x.reason", "Why the estimate is withheld."),
    Column("x.fallback_reason", "Why an anchored estimate rests on the ballots alone."),
    Column(
        "CASE WHEN x.ballot_part IS NOT NULL THEN x.ballot_date END AS anchor_date",
        "The latest ballot in an anchored estimate.",
    ),
    Column(
        "x.ballot_part", "What the ballots alone say. It steps at each ballot, which is no shift in that week.", SCALE
    ),
    Column("x.facebook_part", "How far Facebook moves an anchored estimate.", "points"),
    Column(
        "term.expires_on < x.week AS ballot_stale",
        "True if the latest known national ballot is older than its term: an election is missing.",
    ),
    Column("x.calibrated", "False if the model was trained on other windows or features than it runs on."),
    POSITION_SET,
    *REPRESENTATION,
    Column("x.coverage", "The least share of the window that one of the parties used has covered.", "0 to 1"),
    Column("x.ballot_date", "The ballot that vote_covered refers to."),
    PROVISIONAL,
    Column("x.headline", "True for the model to quote for this target."),
    Column("x.model_version", "The version of the model."),
    RUN_ID,
    SIMULATED,
]
ESTIMATES = View(
    "estimates",
    "A row for each country, week, model and target.",
    [
        *_ESTIMATE,
        Column(
            """x.value IS NOT NULL AND lag(x.week) OVER earlier IS NOT NULL
               AND (x.basket, x.ballot_part) IS DISTINCT
               FROM (lag(x.basket) OVER earlier, lag(x.ballot_part) OVER earlier)
               AS series_break""",
            "True if the parties, their positions, the anchor or the basis differ from the previous estimate's.",
        ),
    ],
    f"""FROM results.estimates x {_JOINS}
       WINDOW earlier AS (PARTITION BY x.country, x.model, x.target, x.headline, x.value IS NULL ORDER BY x.week)""",
)
ESTIMATE_HISTORY = View(
    "estimate_history",
    "Estimates that were published and later revised or withdrawn. Its other columns are those of estimates.",
    [*_ESTIMATE, Column("x.replaced_by_run", "The run that revised it.")],
    f"FROM results.estimate_history x {_JOINS}",
)

ESTIMATE_PARTIES = View(
    "estimate_parties",
    "A row for each estimate that uses Facebook, and each of its parties.",
    [
        *_ESTIMATE[:4],
        *PARTY[1:],
        Column(
            "m.move",
            "How far the party's weight on Facebook, against its latest vote, moves the estimate. "
            "An anchored estimate's moves add up to its facebook_part.",
            "points",
        ),
        Column("x.headline", "True for the model to quote for this target."),
        SIMULATED,
    ],
    """FROM results.estimates x, unnest(x.party_ids, x.party_moves) m (party_id, move)
       JOIN core.parties party USING (party_id)""",
)


def _side_by_side(target: str) -> list[Column]:
    def pick(name: str, rows: str) -> str:
        return (
            f"(array_agg(x.{name} ORDER BY x.headline DESC, x.model) FILTER (WHERE x.target = '{target}' "
            f"AND {rows}))[1]"
        )

    columns = []
    for prefix, rows, what in (
        (target, "x.headline", f"The headline estimate of {target}"),
        (f"{target}_facebook", "model.definition ->> 'ballots' IS NULL", f"The Facebook-only estimate of {target}"),
    ):
        no_row = f"CASE WHEN {pick('value', rows)} IS NULL THEN 'no posts are covered in this week' END"
        columns += [
            Column(f"{pick('value', rows)} AS {prefix}", f"{what}.", SCALE),
            Column(f"{pick('ewma', rows)} AS {prefix}_ewma", f"{what}, smoothed.", SCALE),
            Column(f"{pick('model', rows)} AS {prefix}_model", f"{what}: its model."),
            Column(f"coalesce({pick('reason', rows)}, {no_row}) AS {prefix}_reason", f"{what}: why it is missing."),
        ]
    return [
        *columns,
        Column(f"{pick('low', 'x.headline')} AS {target}_low", "Lower end of the headline's 90% interval.", SCALE),
        Column(f"{pick('high', 'x.headline')} AS {target}_high", "Upper end of that interval.", SCALE),
        Column(
            f"{pick('basis', 'x.headline')} AS {target}_basis",
            "What the headline rests on: facebook, blended or ballots.",
        ),
    ]


PANEL = View(
    "panel",
    "Exactly one row for each country and week, from the first week of any country to the last.",
    [
        Column("c.country", COUNTRY.description),
        Column("w.week::date AS week", WEEK.description),
        *(column for target in TARGETS for column in _side_by_side(target)),
        Column("max(x.ballot_date) AS ballot_date", "The latest ballot before the end of the week."),
        Column("coalesce(bool_or(x.provisional), false) AS provisional", PROVISIONAL.description),
        SIMULATED,
    ],
    """FROM core.countries c
       CROSS JOIN (SELECT generate_series(min(week), max(week), interval '7 days') FROM results.estimates) w (week)
       LEFT JOIN (results.estimates x JOIN results.models model
       ON (model.model, model.version) = (x.model, x.model_version))
           ON x.country = c.country AND x.week = w.week::date
       GROUP BY c.country, w.week""",
)

BREAKS = View(
    "breaks",
    "A row for each break in a series: a step there may come from the data and not from politics.",
    [COUNTRY, WEEK, Column("x.series", "The model or the party."), Column("x.cause", "What changed."), PLATFORM],
    """FROM (
           SELECT country, week, model AS series, 'its parties, their positions, its anchor or its basis' AS cause,
                  'facebook' AS platform
           FROM analytics.estimates WHERE series_break
           UNION ALL
           SELECT country, week, party, 'the source of its counts, or their age', platform FROM analytics.party_weeks
           WHERE series_break
       ) x""",
)

SNAPSHOT = Column("x.snapshot", "The snapshot's name.")
SNAPSHOTS = View(
    "snapshots",
    "A row for each snapshot.",
    [
        SNAPSHOT,
        Column("run.as_of AS taken_at", "When it was taken."),
        Column("run.code_version", "The release of Political Barometer that took it."),
        POSITION_SET,
        Column("x.models", "The files of its models."),
        RUN_ID,
    ],
    "FROM results.snapshots x JOIN results.runs run USING (run_id)",
)
SNAPSHOT_ESTIMATES = View(
    "snapshot_estimates",
    "The estimates as each snapshot froze them. Its other columns are those of estimates.",
    [SNAPSHOT, *(column for column in _ESTIMATE if column.name != "ballot_stale")],
    "FROM results.snapshot_estimates x JOIN results.runs run USING (run_id)",
)
SNAPSHOT_INPUTS = View(
    "snapshot_inputs",
    "A row for each snapshot, model, party and week: what went into the estimate.",
    [
        SNAPSHOT,
        *_ESTIMATE[:3],
        *PARTY[1:],
        Column("x.coverage", "Share of the model's window in which all its posts were known.", "0 to 1"),
        Column("x.features", "The features that the model uses, over its window."),
    ],
    "FROM results.snapshot_inputs x JOIN core.parties party USING (party_id)",
)
SNAPSHOT_POSITIONS = View(
    "snapshot_positions",
    "A row for each snapshot and position that it used.",
    [
        SNAPSHOT,
        *PARTY,
        Column("nullif(p.valid_from, '0001-01-01') AS valid_from", "From when it held; NULL is always."),
        Column("p.left_right", "Position from left to right.", SCALE),
    ],
    """FROM results.snapshots x,
       jsonb_to_recordset(x.reference -> 'positions') p (party_id integer, valid_from date, left_right float8)
       JOIN core.parties party USING (party_id)""",
)

VIEWS = [
    ESTIMATES,
    PANEL,
    BREAKS,
    ESTIMATE_PARTIES,
    ESTIMATE_HISTORY,
    SNAPSHOTS,
    SNAPSHOT_ESTIMATES,
    SNAPSHOT_INPUTS,
    SNAPSHOT_POSITIONS,
]
