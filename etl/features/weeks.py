"""The features that analysts see, and the weekly tables of parties and countries."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

import polars as pl

from db.vocabulary import FEATURES, SUMS
from etl.ballots import PERIOD, counting, per_period, representation
from etl.features.observations import CARRIED, WINDOW, Observations
from etl.features.windows import HALF, weight_of, window_features
from etl.indices import INDICES
from etl.reference import Reference

OF_ALL_POSTS = [*SUMS, "posts_settled", "provisional"]


def published_features(
    seen: Observations, windows: pl.DataFrame, days: int, also: Collection[str] = ()
) -> pl.DataFrame:
    """Unlike a model's inputs, the observed sums take in every post that we know.

    So does every feature of a window that has no coverage at all, since no index or estimate uses it.
    """
    features = window_features(seen, windows, days, also=also)
    unwatched = seen.dated_posts.filter(~pl.col("is_watched")).select("party_id", "day")
    if unwatched.is_empty():
        return features
    last_unwatched = (
        windows.select(WINDOW)
        .sort("end")
        .join_asof(
            unwatched, left_on="end", right_on="day", by="party_id", allow_exact_matches=False, check_sortedness=False
        )
    )
    affected = last_unwatched.filter(pl.col("day") >= pl.col("end") - timedelta(days=days)).select(WINDOW)
    their_posts = seen.posts.join(affected, on="party_id", how="semi")
    their_spans = seen.spans.join(affected, on="party_id", how="semi")
    of_all = window_features(replace(seen, posts=their_posts, spans=their_spans, watch_all=True), affected, days)
    features = features.update(of_all.select(*WINDOW, *OF_ALL_POSTS), on=WINDOW, include_nulls=True)
    return features.update(of_all.filter(coverage=0).select(*WINDOW, *FEATURES), on=WINDOW, include_nulls=True)


def party_weeks(seen: Observations, windows: pl.DataFrame) -> pl.DataFrame:
    return published_features(seen, windows, 7, also=CARRIED).join(_provenance(seen), on=WINDOW, how="left")


def country_weeks(parties: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    sums = [pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in SUMS]
    totals = parties.group_by(PERIOD).agg(pl.col("platform").first(), pl.col("provisional").any(), *sums)
    present = counting(reference, parties.filter(pl.col("coverage") >= HALF))
    of_each_feature = {
        f"{target}_{feature}": index(weight_of(feature)) for target, index in INDICES.items() for feature in FEATURES
    }
    indices = per_period(present, **of_each_feature)
    represented = representation(reference, totals, present, "ideology")
    represented = represented.select(*PERIOD, "parties", "vote_covered", "parties_missing")
    return totals.join(represented, on=PERIOD).join(indices, on=PERIOD, how="left")


def _provenance(seen: Observations) -> pl.DataFrame:
    """Where each party-week's counts come from, and how old its posts were when read."""
    week_end = pl.col("day").dt.truncate("1w") + timedelta(days=7)
    settled = seen.dated_posts.lazy().filter("settled").with_columns(end=week_end)
    ages = settled.group_by(WINDOW).agg(median_read_age_hours=pl.col("read_age_hours").median())
    distinct = settled.select(*WINDOW, "source").unique().cast({"source": pl.String}).sort("source")
    sources = distinct.group_by(WINDOW).agg(sources="source").with_columns(pl.col("sources").list.join(", "))
    return ages.join(sources, on=WINDOW).collect()
