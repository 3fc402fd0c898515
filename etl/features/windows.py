"""A party's features for the window [end - days, end), from its watched posts."""

from collections.abc import Collection
from datetime import timedelta

import polars as pl

from db.frames import TIME
from db.vocabulary import ENGAGEMENT, FEATURES, SETTLING_AGE, SUMS
from etl.features.medians import medians
from etl.features.observations import WINDOW, Observations, could_have

HALF = 0.5  # of a window must be covered for a party to count
MOST_GUESSED = 0.1  # bursts that we never saw cannot be estimated, so a total that rests more on gaps is withheld
# These can be had from sums alone.
SUMMABLE = {*SUMS, *(f"{count}_mean" for count in ENGAGEMENT), "followers", "page_likes"}

_POSTS = pl.col("posts_watched")
_WAS_OBSERVED = (_POSTS > 0) | (pl.col("coverage") > 0)


def window_features(
    seen: Observations, windows: pl.DataFrame, days: int, wanted: Collection[str] = FEATURES, also: Collection[str] = ()
) -> pl.DataFrame:
    """A row for each party and end in `windows`. Unknown is NULL; a watched window without posts has zeros.

    It has the columns of `windows`, `coverage`, `provisional`, `posts_settled`, `posts`, the wanted features,
    each of SUMS as `*_estimated`, and the sums of CARRIED that `also` names.
    """
    frame = windows.lazy()
    parts = [_sums(seen.running_totals, windows, days), *medians(seen, windows, days, wanted), seen.audience.lazy()]
    for part in parts:
        frame = frame.join(part, on=WINDOW, how="left")

    features: dict[str, pl.Expr] = {"posts": pl.when(_WAS_OBSERVED).then(_POSTS)}
    for count in ENGAGEMENT:
        features |= _count_features(count)
    chosen = [name for name in FEATURES if name in wanted or name == "posts"]
    is_recent = pl.col("end").cast(TIME) + SETTLING_AGE > seen.now
    return frame.select(
        *windows.columns,
        "coverage",
        (is_recent | (pl.col("posts_awaited") > 0)).alias("provisional"),
        pl.when(_WAS_OBSERVED).then("settled_watched").alias("posts_settled"),
        *(features.get(name, pl.col(name)).alias(name) for name in chosen),
        _estimated_posts().alias("posts_estimated"),
        *(_estimated_total(count).alias(f"{count}_total_estimated") for count in ENGAGEMENT),
        *also,
    ).collect()


def no_features(windows: pl.DataFrame, wanted: Collection[str]) -> pl.DataFrame:
    """The columns of `window_features`, without rows."""
    numbers = ["coverage", "posts_settled", "posts", *wanted, *(f"{name}_estimated" for name in SUMS)]
    return pl.DataFrame(schema={**windows.schema, "provisional": pl.Boolean, **dict.fromkeys(numbers, pl.Float64)})


def weight_of(feature: str) -> pl.Expr:
    """What stands in for a party's vote."""
    return pl.col(f"{feature}_estimated" if feature in SUMS else feature)


def _count_features(count: str) -> dict[str, pl.Expr]:
    total = pl.col(f"{count}_watched")
    known = pl.col(f"{count}_known")
    is_known = _WAS_OBSERVED & ((known > 0) | (_POSTS == 0))
    return {
        f"{count}_total": pl.when(is_known).then(total),
        f"{count}_mean": pl.when(known > 0).then(total / known),
        f"{count}_daily_median": pl.when(is_known).then(f"{count}_daily_median"),
        f"{count}_weekly_median": pl.when(is_known).then(f"{count}_weekly_median"),
    }


def _estimated_posts() -> pl.Expr:
    """Time makes up for outages only: what a short gap hides has been estimated from the rate around it."""
    while_watched = _POSTS + pl.col("missed").round(9)
    is_sound = (pl.col("coverage") >= HALF) & (pl.col("guessed").round(9) <= MOST_GUESSED * while_watched)
    return pl.when(is_sound).then(pl.max_horizontal(while_watched / pl.col("share_watched"), "posts_unsampled"))


def _estimated_total(count: str) -> pl.Expr:
    """The mean of the counts that we know, for each of the estimated posts that could have one."""
    known = pl.col(f"{count}_known")
    mean = pl.col(f"{count}_watched") / known
    posts = _estimated_posts()
    return pl.when(known > 0).then(mean * posts * could_have(count) / _POSTS).when(posts == 0).then(0.0)


def _sums(running: pl.DataFrame, windows: pl.DataFrame, days: int) -> pl.LazyFrame:
    ends = windows.select(WINDOW).sort(WINDOW)

    def total_before(moment: pl.Expr) -> pl.DataFrame:
        found = ends.with_columns(at=moment).join_asof(
            running, left_on="at", right_on="day", by="party_id", allow_exact_matches=False, check_sortedness=False
        )
        return found.drop(*WINDOW, "at", "day").fill_null(0)

    end = pl.col("end")
    sums = ends.hstack(total_before(end) - total_before(end - timedelta(days=days)))
    return sums.lazy().with_columns(
        coverage=(pl.col("covered") / days).round(9), share_watched=pl.col("watched").round(9) / days
    )
