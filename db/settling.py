"""Choosing a post's counts from its readings."""

import polars as pl

from db.vocabulary import COUNTS, SETTLING_AGE


def choose_counts(readings: pl.DataFrame) -> pl.DataFrame:
    """One row a post.

    Each count comes from the first exact reading at 48 hours or later. A reading of unknown age ranks
    after those, and a rounded one last. A post with no such reading is unsettled and shows its newest counts.
    """
    several, any_twice = pl.col("post_id").is_duplicated(), readings["post_id"].n_unique() < readings.height
    # A time that we read ourselves beats a file's, whose zone may have been guessed.
    published = pl.col("published_at").sort_by(pl.col("read_at").is_null(), "batch_id").first()
    if any_twice:
        readings = readings.with_columns(published.over("post_id"))

    age = pl.col("read_at") - pl.col("published_at")
    has_counts = pl.any_horizontal(pl.col(COUNTS).is_not_null())
    rated = readings.select(
        "post_id",
        "published_at",
        "source",
        *COUNTS,
        "batch_id",
        "rounded",
        settled=has_counts & (age >= SETTLING_AGE).fill_null(True),
        read_age_hours=age.dt.total_microseconds() / 3.6e9,
    )
    single = rated.filter(~several).with_columns(exact=pl.col("rounded").is_null())
    single = single.drop("batch_id", "rounded")
    return pl.concat([single, _merge(rated.filter(several)).select(single.columns)]) if any_twice else single


def _merge(readings: pl.DataFrame) -> pl.DataFrame:
    hours = pl.col("read_age_hours")
    ranked = readings.filter(pl.col("settled") == pl.col("settled").any().over("post_id")).sort(
        pl.col("reactions").is_null(), pl.when("settled").then(hours).otherwise(-hours), "batch_id", nulls_last=True
    )
    exact_values = {
        count: pl.when(~pl.col("rounded").str.contains(count, literal=True).fill_null(False)).then(count)
        for count in COUNTS
    }
    merged = (
        ranked.with_columns(value.alias(f"exact_{count}") for count, value in exact_values.items())
        .group_by("post_id")
        .agg(
            pl.col("published_at", "source", "settled", "read_age_hours").first(),
            pl.col(*COUNTS, "^exact_.*$").first(ignore_nulls=True),
        )
    )
    return merged.with_columns(
        *(pl.coalesce(f"exact_{count}", count).alias(count) for count in COUNTS),
        exact=pl.all_horizontal(pl.col(c).is_null() | pl.col(f"exact_{c}").is_not_null() for c in COUNTS),
    )
