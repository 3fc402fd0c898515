"""Analysts' views of the models and their scores."""

from db.views.definition import Column, View
from db.views.shared_columns import COUNTRY, SCALE

MODELS = View(
    "models",
    "A row for each version of a model that has run.",
    [
        Column("x.model", "The model's name."),
        Column("x.version", "Its version."),
        Column("x.definition ->> 'target' AS target", "ideology or polarization."),
        Column("(x.definition ->> 'rmse')::float8 AS rmse", "Its measured error out of sample.", SCALE),
        Column("x.active", "True if the last ETL run used it."),
        Column("x.headline", "True if it is the model to quote for its target."),
        Column("x.definition", "Its file: coefficients, provenance and how the error was measured."),
    ],
    "FROM results.models x",
)


_STUDY = [
    Column("study.study_id", "The run of `fit` or `validate` that made the row."),
    Column("study.made_at", "When that was."),
    Column("study.command", "Its options."),
    Column("study.position_set", "Its set of positions."),
    Column("x.target", "ideology or polarization."),
]
CANDIDATES = View(
    "fit_candidates",
    "A row for each model that a fit considered.",
    [
        *_STUDY,
        Column("x.rank", "Its place by RMSE among those scored on the same elections; NULL if it was dropped."),
        Column("x.terms", "Its inputs."),
        Column("x.window_days", "Its window.", "days"),
        Column("x.elections", "The elections that it was scored on.", "count"),
        Column("x.correlation", "Between its two inputs."),
        Column("x.vif", "Their variance inflation factor."),
        Column("x.largest_p", "The largest p-value of its coefficients, the intercept included."),
        Column("x.r2", "Cross-validated R2."),
        Column("x.rmse", "Cross-validated error or, for an anchored model, that of rolling forward.", SCALE),
        Column("x.dropped_because", "The filter that it failed."),
    ],
    "FROM results.candidates x JOIN results.studies study USING (study_id)",
)
VALIDATIONS = View(
    "validations",
    "A row for each run of `validate`, election, target and model or baseline.",
    [
        *_STUDY,
        COUNTRY,
        Column("x.date", "Election day."),
        Column("x.type", "parliament or ep."),
        Column("x.model", "The model or baseline."),
        Column("x.model_version", "The model's version."),
        Column("x.headline", "True for the target's headline model."),
        Column("x.predicted", "Its estimate, two days before the vote.", SCALE),
        Column("x.actual", "The election's value.", SCALE),
        Column("x.low", "Lower end of the 90% interval.", SCALE),
        Column("x.high", "Upper end of the 90% interval.", SCALE),
        Column("x.basis", "facebook, blended or ballots."),
        Column("x.ballot_part", "What an anchored model's ballots alone said.", SCALE),
        Column("x.data", "posts, totals (of the period before) or totals-same-year."),
        Column("x.looks_ahead", "True if it used posts from after the vote, or was trained on later elections."),
        Column(
            "x.vote_share_error",
            "Mean absolute error of the parties' Facebook shares as vote shares.",
            "percentage points",
        ),
    ],
    "FROM results.validations x JOIN results.studies study USING (study_id)",
)

VIEWS = [MODELS, CANDIDATES, VALIDATIONS]
