"""Choosing a post's counts from its readings."""

import polars as pl

from db.vocabulary import COUNTS, REREAD_HORIZON, SETTLING_AGE

# Counts grow with time, though a few go as accounts are deleted. Under this share of another reading is earlier.
CLEARLY_FEWER = 0.9
CHOSEN = ("post_id", "published_at", "source", "sample", "settled", "exact", "read_age_hours", *COUNTS)

_AGE = pl.col("read_at") - pl.col("published_at")
# A file that does not say when it was read was read before it was imported.
_GREATEST_AGE = pl.coalesce("read_at", "read_by") - pl.col("published_at")
_HAS_REACTIONS = pl.col("reactions").is_not_null()
# The counts of a mature reading may be used.
_IS_MATURE = pl.any_horizontal(pl.col(COUNTS).is_not_null()) & (_GREATEST_AGE >= SETTLING_AGE)
# A fetch without the reactions is tried again. A file has no more to give, and nor has a post too old to re-read.
_IS_COMPLETE = _HAS_REACTIONS | pl.col("from_file") | (_AGE >= REREAD_HORIZON)
_HOURS = _AGE.dt.total_microseconds() / 3.6e9


def choose_counts(readings: pl.DataFrame) -> pl.DataFrame:
    """One row a post, with the columns CHOSEN, from readings with the columns of `db.readings.LIVE_READING`.

    Each count comes from the first exact reading at 48 hours or later. A reading of unknown age ranks
    after those, and a rounded one last. A post with no such reading is unsettled and shows its newest counts.
    """
    if readings["post_id"].n_unique() == readings.height:
        is_exact = pl.col("rounded").is_null()
        only = readings.with_columns(settled=_IS_MATURE & _IS_COMPLETE, exact=is_exact, read_age_hours=_HOURS)
        return only[list(CHOSEN)]
    rated = _rate(_agree_on_time(readings.lazy()))
    usable = rated.filter(pl.col("mature") | ~pl.col("settled"))
    ranked = _best_first(usable).collect(engine="in-memory")  # the streaming engine takes milliseconds to start
    return _first_values(ranked)[list(CHOSEN)]


def _agree_on_time(readings: pl.LazyFrame) -> pl.LazyFrame:
    """A time that we read ourselves beats a file's, whose zone may have been guessed. A bare date comes last."""
    published = pl.col("published_at")
    is_bare_date = pl.col("from_file") & (published == published.dt.truncate("1h"))  # midnight, in any zone
    best_first = readings.sort("from_file", "sample", is_bare_date, "batch_id")
    return best_first.with_columns(published.first().over("post_id"))


def _rate(readings: pl.LazyFrame) -> pl.LazyFrame:
    """Add whether each reading is `mature`, and whether its post is `settled` and `only_sampled`."""
    mature = pl.col("mature")
    # A reading of unknown age is young if it has clearly fewer reactions than one that is known to be young.
    while_young = pl.when(~mature, pl.col("rounded").is_null()).then("reactions").max().over("post_id")
    is_early = pl.col("read_at").is_null() & (pl.col("reactions") < CLEARLY_FEWER * while_young).fill_null(False)
    return (
        readings.with_columns(mature=_IS_MATURE, read_age_hours=_HOURS)
        .with_columns(mature & ~is_early)
        .with_columns(
            settled=(mature & _IS_COMPLETE).any().over("post_id"), only_sampled=pl.col("sample").all().over("post_id")
        )
    )


def _best_first(readings: pl.LazyFrame) -> pl.LazyFrame:
    settled = pl.col("settled")
    return readings.sort(
        settled & pl.col("sample"),
        # The first of the settled readings, where its age is known; otherwise the newest.
        pl.when(settled).then("read_age_hours").otherwise(-_GREATEST_AGE.dt.total_seconds()),
        # Of two exports of unknown age, the one with the higher counts is the later.
        -pl.col("reactions"),
        -pl.col("comments"),
        -pl.col("shares"),
        "batch_id",
        nulls_last=True,
    )


def _first_values(ranked: pl.DataFrame) -> pl.DataFrame:
    """Each post's first value of each count, an exact one if it has any."""
    # The post names the source and age of the reading that gave its reactions, if any did.
    gives_reactions = _HAS_REACTIONS.any().over("post_id") == _HAS_REACTIONS
    named_as_rounded = "".join(ranked["rounded"].drop_nulls().unique())
    rounded_counts = [count for count in COUNTS if count in named_as_rounded]
    exact_values = {f"exact_{count}": _if_exact(count) for count in rounded_counts}
    firsts = (
        ranked.with_columns(gives_reactions=gives_reactions, **exact_values)
        .group_by("post_id")
        .agg(
            pl.col("published_at", "settled").first(),
            pl.col("source", "read_age_hours").filter("gives_reactions").first(),
            pl.col(*COUNTS, *exact_values).first(ignore_nulls=True),
            sample=pl.col("only_sampled").first(),
        )
    )
    is_exact = [pl.col(count).is_null() | pl.col(f"exact_{count}").is_not_null() for count in rounded_counts]
    exact_first = [pl.coalesce(f"exact_{count}", count).alias(count) for count in rounded_counts]
    return firsts.with_columns(*exact_first, exact=pl.all_horizontal(True, *is_exact))


def _if_exact(count: str) -> pl.Expr:
    is_rounded = pl.col("rounded").str.contains(count, literal=True).fill_null(False)
    return pl.when(~is_rounded).then(count)
