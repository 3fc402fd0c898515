"""Made-up polls. Support wanders from one real national ballot to the next, and each pollster has a lean."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from sqlalchemy import Connection

from collector.polls.storing import store_simulated
from db.frames import read_frame
from db.simulation import admit

POLLSTERS = ("Simulated pollster A", "Simulated pollster B", "Simulated pollster C")
EVERY = timedelta(days=6)
FIELDWORK = timedelta(days=2)
SAMPLE_SIZE = 1500
# These two are standard deviations, as shares of a party's support.
STEP = 0.035
LEAN = 0.03
LEAST_PERCENT = 2
BALLOTS = {"country": pl.String, "date": pl.Date, "party_id": pl.Int32, "vote_share": pl.Float64}


def load_polls(conn: Connection, countries: Sequence[str], start: datetime, end: datetime) -> None:
    admit(conn, simulated=True)
    ballots = read_frame(
        conn,
        """SELECT country, date, party_id, vote_share FROM analytics.votes
           WHERE type = 'parliament' AND country = ANY(%(countries)s) AND date <= %(end)s AND vote_share >= %(least)s
           ORDER BY country, date, party_id""",
        BALLOTS,
        countries=list(countries),
        end=end,
        least=LEAST_PERCENT,
    )
    days = pl.date_range(start.date(), end.date() - FIELDWORK, EVERY, eager=True).to_list()
    polls = pl.concat(_poll_country(own, days) for own in ballots.partition_by("country"))
    store_simulated(conn, polls, end)


def _poll_country(ballots: pl.DataFrame, days: list[date]) -> pl.DataFrame:
    country = ballots["country"][0]
    rng = np.random.default_rng(list(country.encode()))
    results = ballots.pivot("party_id", index="date", values="vote_share").fill_null(0)
    party_ids = [int(name) for name in results.columns[1:]]
    poll_times = np.array([day.toordinal() for day in days])
    ballot_times = np.array([day.toordinal() for day in results["date"]])
    support = np.column_stack(
        [_support(rng, poll_times, ballot_times, results[name].to_numpy()) for name in results.columns[1:]]
    )
    pollster = np.arange(len(days)) % len(POLLSTERS)
    leaning = support * rng.lognormal(0, LEAN, (len(POLLSTERS), len(party_ids)))[pollster]
    answers = rng.multinomial(SAMPLE_SIZE, leaning / leaning.sum(axis=1, keepdims=True))
    polls = pl.DataFrame(
        {
            "pollster": [POLLSTERS[number] for number in pollster],
            "fieldwork_end": days,
            "party_id": [party_ids] * len(days),
            "share": (100 * answers / SAMPLE_SIZE).round(1).tolist(),
        }
    )
    polls = polls.explode("party_id", "share").filter(pl.col("share") > 0)
    return polls.with_columns(
        country=pl.lit(country), fieldwork_start=pl.col("fieldwork_end") - FIELDWORK, sample_size=SAMPLE_SIZE
    )


def _support(rng: np.random.Generator, times: np.ndarray, ballot_times: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """One party's, on a random walk that is pulled back to pass through its results."""
    walk = np.cumsum(rng.normal(0, STEP, len(times)))
    at_ballots = np.interp(ballot_times, times, walk)
    drift = walk - np.interp(times, ballot_times, at_ballots)
    support: np.ndarray = np.interp(times, ballot_times, votes) * np.exp(drift)
    return support
