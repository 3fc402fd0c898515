"""Analysts' views of what the ETL computed."""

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
from db.vocabulary import ENGAGEMENT, FEATURES, SUMS, TARGETS

_STATISTICS = {
    "total": "Sum of the {} of settled posts.",
    "mean": "Mean {} of a settled post.",
    "median": "Median {} of a settled post.",
    "daily_median": "Median of each observed day's {}; a day without posts is 0.",
    "weekly_median": "Median of the {} of each 7 days, counted back from the end.",
}
_FEATURES = {
    "posts": "Posts that we know of.",
    "posts_per_day": "One day divided by the median time between consecutive posts.",
    "followers": "Followers at the last reading before the end.",
    "page_likes": "Likes of the page at the last reading before the end.",
} | {f"{count}_{name}": text.format(count) for count in ENGAGEMENT for name, text in _STATISTICS.items()}

PARTY_WEEKS = View(
    "party_weeks",
    "A row for each platform, party and week, from the party's first coverage on.",
    [
        PLATFORM,
        COUNTRY,
        *PARTY[1:],
        WEEK,
        Column("x.coverage", "Share of the week in which all its posts are known.", "0 to 1"),
        PROVISIONAL,
        Column("x.sources", "The sources of the week's counts."),
        Column("x.median_read_age_hours", "Median age of its settled posts when read.", "hours"),
        Column(
            """coalesce(x.sources <> lag(x.sources) OVER earlier
                        OR x.age_class <> lag(x.age_class) OVER earlier, false) AS series_break""",
            "True if the sources, or the reading age (under 4 days, more, unknown), differ from those "
            "of the last week with settled posts.",
        ),
        Column("x.posts_settled", "Posts whose counts the engagement features use.", "count"),
        *(Column(f"x.{name}", _FEATURES[name], "count") for name in FEATURES),
        *(
            Column(f"x.{name}_estimated", f"{name}, allowing for gaps; NULL under half coverage.", "count")
            for name in SUMS
        ),
        RUN_ID,
        SIMULATED,
    ],
    """FROM (SELECT *, coalesce((median_read_age_hours < 96)::integer, -1) AS age_class
             FROM results.party_weeks) x
       JOIN core.parties party USING (party_id)
       WINDOW earlier AS (
           PARTITION BY x.platform, x.country, party.party_id, party.parlgov_id, x.sources IS NULL
           ORDER BY x.week)""",
)

COUNTRY_WEEKS = View(
    "country_weeks",
    "A row for each platform, country and week. The indices are raw: check vote_covered before using them.",
    [
        PLATFORM,
        COUNTRY,
        WEEK,
        PROVISIONAL,
        *REPRESENTATION,
        *(Column(f"x.{name}", f"Observed {name} of all the country's parties.", "count") for name in SUMS),
        *(
            Column(f"x.{target}_{name}", f"The {target} index with {name} in place of the vote.", SCALE)
            for target in TARGETS
            for name in FEATURES
        ),
        POSITION_SET,
        RUN_ID,
        SIMULATED,
    ],
    "FROM results.country_weeks x JOIN results.runs run USING (run_id)",
)

ELECTIONS = View(
    "elections",
    "A row for each election with vote shares.",
    [
        COUNTRY,
        Column("x.date", "Election day."),
        Column("x.type", "parliament or ep (European Parliament)."),
        Column("x.ideology", "Mean position of the parties, weighted by their votes.", SCALE),
        Column("x.polarization", "Dalton's index of their spread.", SCALE),
        Column("x.vote_covered", "What the parties with a position won.", "percent"),
        Column("x.source", "Where the vote shares come from."),
        POSITION_SET,
        RUN_ID,
    ],
    "FROM results.elections x JOIN results.runs run USING (run_id)",
)

_ESTIMATE = [
    COUNTRY,
    WEEK,
    Column("x.model", "The model's name; see models."),
    Column("x.target", "ideology or polarization."),
    Column("x.value", "The estimate for the window that ends with the week; NULL if withheld.", SCALE),
    Column("x.low", "Lower end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column("x.high", "Upper end of the 90% interval; NULL if uncalibrated.", SCALE),
    Column("x.ewma", "Exponentially weighted moving average, with a half-life of three estimates.", SCALE),
    Column("x.basis", "What the estimate rests on: facebook."),
    Column("x.reason", "Why the estimate is withheld."),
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
    _ESTIMATE,
    "FROM results.estimates x JOIN results.runs run USING (run_id)",
)
ESTIMATE_HISTORY = View(
    "estimate_history",
    "Estimates that were published and later revised or withdrawn. Its other columns are those of estimates.",
    [*_ESTIMATE, Column("x.replaced_by_run", "The run that revised it.")],
    "FROM results.estimate_history x JOIN results.runs run USING (run_id)",
)

RUNS = View(
    "runs",
    "A row for each ETL run.",
    [
        Column("run.run_id", "The run's number."),
        Column("run.as_of", "When it ran."),
        Column("run.full_run", "True if it recomputed everything."),
        POSITION_SET,
        Column("run.code_version", "The release of Political Barometer."),
    ],
    "FROM results.runs run",
)

MODELS = View(
    "models",
    "A row for each version of a model that has run.",
    [
        Column("x.model", "The model's name."),
        Column("x.version", "Its version."),
        Column("x.definition ->> 'target' AS target", "ideology or polarization."),
        Column("(x.definition ->> 'rmse')::float8 AS rmse", "Its measured error out of sample.", SCALE),
        Column("x.definition", "Its file: coefficients, provenance and how the error was measured."),
    ],
    "FROM results.models x",
)

VIEWS = [PARTY_WEEKS, COUNTRY_WEEKS, ELECTIONS, ESTIMATES, ESTIMATE_HISTORY, RUNS, MODELS]
