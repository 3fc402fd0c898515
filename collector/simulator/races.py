"""Made-up races. The readings are noise that knows nothing of the results, so they lend the method no skill."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from collector.races import store
from db.shapes import CANDIDATE_FRAME, RACE_POLL_FRAME, RACE_READING_FRAME

RACES = 7
WEEKS = 10


def load_races(conn: Connection, now: datetime) -> None:
    rng = np.random.default_rng(0)
    election = now - timedelta(days=3)
    frame = pl.DataFrame([row for number in range(1, RACES + 1) for row in _race(rng, number, election)])
    store.store_candidates(conn, frame.select(list(CANDIDATE_FRAME)).unique())
    store.store_readings(conn, frame.select(list(RACE_READING_FRAME)), "simulated readings", now)
    store.store_polls(conn, frame.select(list(RACE_POLL_FRAME)))


def _race(rng: np.random.Generator, number: int, election: datetime) -> Iterator[dict[str, Any]]:
    """A row for each candidate and week."""
    pvi = rng.normal(0, 8)
    incumbency = rng.normal(0, 3)
    lead = pvi / 2 + incumbency + rng.normal(0, 3)
    polled_leads = lead + rng.normal(0, 2.5, WEEKS)
    for letter, sign in (("A", 1), ("B", -1)):
        fans = rng.lognormal(10, 0.4) * np.cumprod(rng.uniform(1, 1.06, WEEKS))
        for week in range(WEEKS):
            read_at = election - timedelta(weeks=WEEKS - 1 - week, days=1)
            yield {
                "race": f"Simulated race {number}",
                "candidate": f"Candidate {number}{letter}",
                "facebook": None,
                "is_first": sign > 0,
                "election_date": election.date(),
                "fans_are": "likes",
                "pvi": sign * pvi,
                "incumbency": sign * incumbency,
                "result": 50 + sign * lead,
                "read_at": read_at,
                "fans": int(fans[week]),
                "talking_about": int(fans[week] * rng.lognormal(-2, 0.15)),
                "date": read_at.date(),
                "share": 50 + sign * polled_leads[week],
            }
