"""Storing simulated posts directly, as if each had been read at 48 hours."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from collector.simulator.world import SimulatedPage
from db import writer
from db.records import Batch, Interval
from db.simulation import admit
from db.vocabulary import REACTION_TYPES, SETTLING_AGE


def load_history(conn: Connection, pages: Mapping[int, SimulatedPage], start: datetime, end: datetime) -> int:
    """`pages` are keyed by our page_id. Returns the number of posts."""
    admit(conn, simulated=True)
    batch = Batch(source="simulated", route="file", started_at=end, target="simulated history")
    batch_id = writer.open_batch(conn, batch)
    added = 0
    for page_id, page in pages.items():
        rows = [
            {"post_id": post.post_id, "page_id": page_id, "published_at": post.published_at, "text": post.text}
            | {"read_at": post.published_at + SETTLING_AGE, "kind": post.kind.replace("reel", "video")}
            | {REACTION_TYPES.get(name, name): n for name, n in post.counts(post.published_at + SETTLING_AGE).items()}
            for post in page.posts
            if start <= post.published_at < end
        ]
        added += writer.store_posts(conn, batch_id, batch, pl.DataFrame(rows, schema=writer.POST_FRAME))
        writer.store_interval(conn, batch_id, Interval(page_id=page_id, start=start, end=end, basis="stated"))
    return added
