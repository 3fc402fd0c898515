"""Each party's features for any windows that a model asks for."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta

import polars as pl
from sqlalchemy import Connection

from db.frames import Schema, read_frame
from db.vocabulary import FEATURES, MODELLED
from etl.features.loading import load_audience, load_observations, load_posts_and_spans, load_stored_weeks
from etl.features.observations import AUDIENCE, Observations
from etl.features.windows import SUMMABLE, no_features, window_features

WINDOWS_AT_ONCE = 50_000  # bounds the memory of the calculation
SHORT_WINDOW = timedelta(days=28)
END_OF_TIME = date(3000, 1, 1)
START_OF_TIME = date(1970, 1, 1)

# A party is followed from its first coverage until its country's last, so that a lost page shows as a gap.
FOLLOWED_PARTIES = """
SELECT platform, country, party_id, date_trunc('week', min(lower(span)))::date AS first_week,
       date_trunc('week', max(max(upper(span))) OVER (PARTITION BY platform, country) - interval '1 microsecond')::date
           AS last_week
FROM core.counted_pages, LATERAL (SELECT covered * tstzmultirange(valid)) s (span)
WHERE NOT isempty(span) GROUP BY platform, country, party_id
"""
FOLLOWED: Schema = {
    "platform": pl.String,
    "country": pl.String,
    "party_id": pl.Int32,
    "first_week": pl.Date,
    "last_week": pl.Date,
}


class PartyWindows:
    """With `weeks_are_current`, `results.party_weeks` must be up to date whenever features are asked for."""

    def __init__(self, conn: Connection, now: datetime, *, weeks_are_current: bool = False) -> None:
        self.conn = conn
        self.now = now
        self.weeks_are_current = weeks_are_current
        self.followed = read_frame(conn, FOLLOWED_PARTIES, FOLLOWED)
        self._kept: list[tuple[pl.DataFrame, Observations]] = []

    def features(self, periods: pl.DataFrame, days: int, wanted: Collection[str] = FEATURES) -> pl.DataFrame:
        """For each `country` and `end`, a row for every party that was followed in the `days` before."""
        end = pl.col("end")
        start = end - timedelta(days=days)
        windows = (
            periods.select("country", "end")
            .unique()
            .join(self.followed.filter(platform=MODELLED), on="country")
            .filter(pl.col("first_week") < end, pl.col("last_week") + timedelta(days=7) > start)
            .select("country", "party_id", "end")
        )
        parts = []
        # What is kept has the audience of the published weeks only.
        for loaded, seen in [] if set(wanted) & set(AUDIENCE) else self._kept:
            served = windows.join(loaded, on="party_id").filter(start >= pl.col("since")).select(windows.columns)
            if served.height:
                parts.append(window_features(seen, served, days, wanted))
                windows = windows.join(served, on=windows.columns, how="anti")
        for group in in_groups(windows):
            parts.append(self._load_features(group, days, wanted))
        return pl.concat(parts) if parts else no_features(windows, wanted)

    def observe_weeks(self, weeks: pl.DataFrame, platform: str) -> Observations:
        """What these weekly windows need. It is kept, since the models' windows will need much the same."""
        is_whole_history = pl.col("end").min() <= pl.col("first_week").first() + timedelta(days=7)
        since = pl.when(is_whole_history).then(START_OF_TIME).otherwise(pl.col("end").min() - SHORT_WINDOW)
        dated = weeks.join(self.followed, on=["platform", "party_id"])
        needed = dated.group_by("party_id").agg(since=since).with_columns(until=END_OF_TIME)
        posts, spans = load_posts_and_spans(self.conn, needed, platform)
        seen = Observations(posts, spans, load_audience(self.conn, weeks, platform), self.now)
        if platform == MODELLED:
            self._kept.append((needed, seen))
        return seen

    def _load_features(self, windows: pl.DataFrame, days: int, wanted: Collection[str]) -> pl.DataFrame:
        """A long window needs only the sums of its middle, and those are published already."""
        skipped = None
        if self.weeks_are_current and set(wanted) <= SUMMABLE:
            skipped = load_stored_weeks(self.conn, windows, days)
        seen = load_observations(self.conn, windows, days, self.now, skipped=skipped)
        return window_features(seen, windows, days, wanted)


def in_groups(windows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The windows of whole countries, a few at a time."""
    sizes = windows["country"].value_counts().sort("country")
    for countries in sizes.with_columns(group=pl.col("count").cum_sum() // WINDOWS_AT_ONCE).partition_by("group"):
        yield windows.join(countries, on="country", how="semi")
