"""A model's estimates, and the rules for withholding one: a lost page must not look like a shift in opinion."""

import polars as pl

from etl.ballots import PERIOD, counting, representation
from etl.features import HALF, Observations, weight_of, window_features
from etl.indices import INDICES
from etl.loading import Reference
from etl.models.definition import Model

LEAST_VOTE = 65  # percent; the lowest coverage in the paper
HALF_LIFE = 3  # estimates
Z_90 = 1.645


def estimate(model: Model, seen: Observations, windows: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    features = window_features(seen, windows, model.window_days, model.features)
    periods = features.group_by(PERIOD).agg(pl.col("provisional").any())
    # A party that posted nothing is there, with no weight. One whose counts we lack is missing.
    is_known = pl.all_horizontal(weight_of(name).is_not_null() | (pl.col("posts") == 0) for name in model.features)
    present = counting(reference, features.filter(pl.col("coverage") >= HALF, is_known))
    index = INDICES[model.target]
    values = present.group_by(PERIOD).agg(
        value=sum((term.coefficient * index(weight_of(term.feature)) for term in model.terms), pl.lit(model.intercept)),
        coverage=pl.col("coverage").min(),
        posting=(pl.col("posts") > 0).sum(),
    )
    frame = periods.join(representation(reference, periods, present), on=PERIOD).join(values, on=PERIOD, how="left")
    value = pl.when(pl.col("reason").is_null()).then(pl.col("value").clip(0, 10))
    margin = pl.lit(Z_90 * model.rmse if model.is_calibrated else None, pl.Float64)
    return frame.with_columns(reason=_reason_to_withhold(model)).select(
        *PERIOD,
        *("reason", "provisional", "parties", "vote_covered", "ballot_date", "parties_missing", "coverage"),
        model=pl.lit(model.name),
        target=pl.lit(model.target),
        model_version=pl.lit(model.version),
        value=value,
        low=(value - margin).clip(0, 10),
        high=(value + margin).clip(0, 10),
        basis=pl.when(value.is_not_null()).then(pl.lit("facebook")),
        calibrated=model.is_calibrated,
        headline=model.headline,
    )


def _reason_to_withhold(model: Model) -> pl.Expr:
    no_ballot = pl.col("ballot_date").is_null()
    reasons = {
        "no party with a position has half of the window covered": pl.col("parties") == 0,
        f"the parties with data won under {LEAST_VOTE}% of the latest vote": pl.col("vote_covered") < LEAST_VOTE,
        "leaving the missing parties out moves the latest ballot by more than the model's error": (
            pl.col(f"{model.target}_shift") > model.rmse
        ),
        "parties are missing, and no earlier ballot shows how much they matter": (
            no_ballot & pl.col("parties_missing").is_not_null()
        ),
        "fewer than two parties posted": pl.col("posting") < 2,
        "no party has any of the engagement that the model uses": pl.col("value").is_null(),
    }
    return pl.coalesce(pl.when(condition).then(pl.lit(reason)) for reason, condition in reasons.items())


def smooth(estimates: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """Add `ewma`. `earlier` has the values that come before, so that an update continues the series exactly."""
    series = ["country", "model", "target"]
    values = pl.concat([earlier, estimates.select(earlier.columns)]).drop_nulls("value").sort("week")
    ewma = pl.col("value").ewm_mean(half_life=HALF_LIFE, adjust=False).over(series)
    return estimates.join(values.select(*series, "week", ewma=ewma), on=[*series, "week"], how="left")
