"""The columns of an estimate, which the views of the present, of the history and of snapshots share."""

from db.views.definition import Column
from db.views.shared_columns import COUNTRY, POSITION_SET, PROVISIONAL, RUN_ID, SCALE, SIMULATED, WEEK

TARGET = Column("x.target", "ideology or polarization.")
HEADLINE = Column("x.headline", "True for the model to quote for this target.")
KEY = [COUNTRY, WEEK, Column("x.model", "The model's name; see models."), TARGET]


def unplaced(table: str) -> list[Column]:
    return [
        Column(
            f"{table}.unplaced", "Support or votes of parties without a position. It widens the interval.", "percent"
        ),
        Column(f"{table}.unplaced_parties", "Those of them with 0.5% or more."),
    ]


def grounds(table: str, *, is_frozen: bool = False) -> list[Column]:
    """The age in a row that is no longer updated must not depend on today."""
    day = f"{table}.week + 7"
    age = "Its age at the week's end."
    if not is_frozen:
        day = f"least({day}, (SELECT as_of::date FROM results.runs ORDER BY run_id DESC LIMIT 1))"
        age = "Its age at the week's end or, in the open week, at the last ETL run."
    return [
        Column(f"{table}.data_date", "The day of the newest ballot or poll that was known by the week's end."),
        Column(f"{day} - {table}.data_date AS data_age_days", age, "days"),
        Column(f"{table}.polls", "Polls in the 180 days before the week's end.", "count"),
    ]


FIRST_COLUMNS = [
    *KEY,
    Column("x.value", "The estimate at the end of the week; NULL if withheld.", SCALE),
    Column("x.low", "Lower end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column("x.high", "Upper end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column(
        "x.ewma",
        "Exponentially weighted moving average, with a half-life of three estimates. An anchored series restarts "
        "at each ballot. For a model of support, which is smooth already, it is the value.",
        SCALE,
    ),
    Column(
        "x.basis",
        "What it rests on: polls, ballots, facebook, or blended (ballots with few or old polls, or with Facebook).",
    ),
    Column("x.reason", "Why the estimate is withheld."),
    Column("x.fallback_reason", "Why it leans on the ballots, leaves Facebook out, or is less certain than usual."),
    Column(
        "CASE WHEN x.ballot_part IS NOT NULL THEN x.ballot_date END AS anchor_date",
        "The latest ballot in an anchored estimate.",
    ),
    Column(
        "x.ballot_part",
        "What an anchored model's ballots alone say. It steps at each ballot, which is no shift in that week.",
        SCALE,
    ),
    Column("x.facebook_part", "How far Facebook moves an estimate that starts from ballots or support.", "points"),
    Column(
        "term.expires_on < x.week AS ballot_stale",
        "True if the latest known national ballot is older than its term: an election is missing.",
    ),
    Column("x.calibrated", "False if the model was trained on other windows, features or positions than it runs on."),
    POSITION_SET,
    Column("x.parties", "Parties with a position and usable data.", "count"),
    Column(
        "x.vote_covered",
        "What those parties won in the latest earlier ballot; for a model of support, their support.",
        "percent",
    ),
    Column("x.parties_missing", "Parties with a position, and a page or votes, but no usable Facebook data."),
    Column("x.coverage", "The least share of the window that one of the parties used has covered.", "0 to 1"),
    Column("x.ballot_date", "The latest ballot before the end of the week."),
    PROVISIONAL,
    HEADLINE,
    Column("x.model_version", "The version of the model."),
    RUN_ID,
    SIMULATED,
]
_ERRORS = [
    Column(
        "x.standard_error",
        "The standard error behind the interval. A Facebook-only estimate without an interval has only its noise here.",
        "points",
    ),
    Column(
        "x.noise",
        "The standard error by which changes are judged: that of sampling voters or posts, and of aging data.",
        "points",
    ),
]
LATER_COLUMNS = [*_ERRORS, *grounds("x"), *unplaced("x")]
LATER_FROZEN_COLUMNS = [*_ERRORS, *grounds("x", is_frozen=True), *unplaced("x")]
