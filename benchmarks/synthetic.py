"""Simulated posts at the paper's size, or a multiple of it."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from barometer.service import Service
from collector.reference.placing import place_parties
from db import writer
from db.connection import run
from db.covering import add_intervals
from db.frames import TIME
from db.records import Batch, Interval
from db.simulation import admit
from db.vocabulary import ENGAGEMENT, MODELLED, SETTLING_AGE

PAPER_POSTS = 530_000
PAPER_PARTIES = 234
START = datetime(2018, 12, 31, tzinfo=UTC)
END = datetime(2022, 1, 3, tzinfo=UTC)
TEXT = 'Simulated post, with "quotes", Ümläute and about the length of a real one. ' * 3
PAGES_AT_ONCE = 40


def choose_pages(service: Service, wanted: int) -> list[tuple[int, str]]:
    """The pages of the largest built-in parties, and made-up ones beyond the paper's number."""
    with service.engine.begin() as conn:
        run(
            conn,
            """WITH party AS (
                   INSERT INTO core.parties (key, country, short_name, name, origin)
                   SELECT 'simulated-' || n, countries[1 + n %% 28], 'S' || n, 'Simulated ' || n, 'user'
                   FROM generate_series(1, %(extra)s) n, (SELECT array_agg(country) FROM core.countries) c (countries)
                   RETURNING party_id, key
               ), position AS (
                   INSERT INTO core.positions (party_id, source, position, origin)
                   SELECT party_id, 'user', party_id %% 10, 'user' FROM party
               )
               INSERT INTO core.pages (platform, party_id, handle, origin)
               SELECT 'facebook', party_id, key, 'user' FROM party""",
            extra=wanted - PAPER_PARTIES,
        )
        place_parties(conn)
        return run(
            conn,
            """SELECT DISTINCT ON (share, party_id) page_id, coalesce(handle, account_ids[1])
               FROM core.pages JOIN analytics.parties USING (party_id), LATERAL (
                   SELECT CASE WHEN pages.origin = 'user' THEN 100 ELSE max(vote_share) END
                   FROM core.votes JOIN core.elections USING (election_id)
                   WHERE votes.party_id = pages.party_id AND date < '2022-01-01') v (share)
               WHERE pages.platform = 'facebook' AND pages.role = 'party' AND status <> 'disabled' AND valid = '(,)'
                 AND left_right IS NOT NULL AND active_until IS NULL
                 AND coalesce(active_from, '1900-01-01') < '2018-12-01'
               ORDER BY share DESC NULLS LAST, party_id LIMIT %(wanted)s""",
            wanted=wanted,
        ).all()


def make_posts(page_ids: list[int], posts: int, start: datetime = START, end: datetime = END) -> Iterator[pl.DataFrame]:
    rng = np.random.default_rng(int(start.timestamp()))
    activity = rng.lognormal(0, 0.6, len(page_ids))
    counts = rng.multinomial(posts, activity / activity.sum())
    first_id = int(start.timestamp()) * 10**8
    for at in range(0, len(page_ids), PAGES_AT_ONCE):
        pages = np.repeat(page_ids[at : at + PAGES_AT_ONCE], counts[at : at + PAGES_AT_ONCE])
        size = len(pages)
        reactions = rng.lognormal(4 + pages % 5 / 2, 1.2).astype(int)
        frame = pl.DataFrame(
            {
                "post_id": first_id + rng.permutation(size) * 1000 + at // PAGES_AT_ONCE + 1,
                "page_id": pages,
                "published_at": rng.integers(start.timestamp(), end.timestamp(), size) * 10**6,
                "kind": rng.choice(["photo", "video", "link", "status"], size),
                "reactions": reactions,
                "comments": rng.binomial(reactions, 0.2),
                "shares": rng.binomial(reactions, 0.15),
            }
        ).with_columns(pl.col("published_at").cast(TIME), text=pl.lit(TEXT))
        frame = frame.with_columns(
            views=pl.when(kind="video").then(pl.col("reactions") * 15), read_at=pl.col("published_at") + SETTLING_AGE
        )
        blanks = [pl.lit(None).alias(name) for name in writer.POST_FRAME if name not in frame.columns]
        yield frame.with_columns(blanks).select(list(writer.POST_FRAME)).cast(writer.POST_FRAME)


def write_export(path: Path, handles: dict[int, str], frames: Iterable[pl.DataFrame]) -> None:
    page = pl.col("page_id").replace_strict(handles).alias("page")
    with path.open("wb") as file:
        for frame in frames:
            rows = frame.select(page, "post_id", "published_at", "kind", "text", *ENGAGEMENT)
            rows.write_csv(file, include_header=not file.tell(), datetime_format="%Y-%m-%dT%H:%M:%SZ")


def load(service: Service, page_ids: list[int], posts: int, start: datetime = START, end: datetime = END) -> None:
    batch = Batch(platform=MODELLED, source="simulated", route="file", started_at=end)
    with service.engine.begin() as conn:
        admit(conn, simulated=True)
        batch_id = writer.open_batch(conn, batch)
        for frame in make_posts(page_ids, posts, start, end):
            writer.store_posts(conn, batch_id, batch, frame)
        add_intervals(
            conn, batch_id, [Interval(page_id=page, start=start, end=end, basis="stated") for page in page_ids]
        )


def settle_down(service: Service) -> None:
    """What autovacuum would have done by the time of a real run."""
    with service.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as conn:
        run(conn, "VACUUM ANALYZE")
        run(conn, "CHECKPOINT")
