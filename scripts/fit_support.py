"""Fit the support filter's parameters, and print them for etl/estimate/support/parameters.py.

    python -m scripts.fit_support

It reads the polls and ballots of your database, and takes a few minutes. The filter is scored on how well it
predicts later polls, and the ballots before FIRST_SCORED_ELECTION. No later election's result is a target.
"""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date

import numpy as np
import polars as pl
from scipy import optimize, stats

from barometer.service import Service
from etl.estimate.inputs.polls import load_polls
from etl.estimate.support.estimating import NINETY_PERCENT, PERIOD, estimate_support
from etl.estimate.support.filtering import State, run_filter
from etl.estimate.support.model import UNIT_SAMPLING_VARIANCE, size_factor
from etl.estimate.support.outlook import carry_forward
from etl.estimate.support.parameters import FITTED, WIDENING, Parameters
from etl.estimate.support.readings import Floats, Readings, by_country
from etl.estimate.support.scoring import party_errors
from etl.estimate.support.sequence import in_sequence
from etl.reference import Reference, load_reference

FIRST_SCORED_ELECTION = date(2018, 6, 1)
DAYS_AHEAD = (30, 90, 180, 365, 730)
DAYS_BEFORE = (2, 30, 90, 180)
MOST_POLLS = 500  # of one country, so that Germany, Italy and Britain do not decide for all
LEAST_SHARE = 2
# Surprises have long tails. This t distribution has the same 90% interval as the normal one that we publish.
DEGREES = 4
T_SCALE = NINETY_PERCENT / stats.t.ppf(0.95, DEGREES)


def losses(surprise: Floats, variance: Floats) -> Floats:
    return (DEGREES + 1) / 2 * np.log1p(surprise**2 / (variance * T_SCALE**2 * DEGREES)) + np.log(variance) / 2


def country_loss(readings: Readings, parameters: Parameters) -> float:
    surprises = np.zeros_like(readings.share)
    variances = np.ones_like(readings.share)

    def noting_surprises() -> Iterator[State]:
        for now, state in enumerate(run_filter(readings, parameters)):
            surprises[now] = state.surprise
            variances[now] = state.surprise_variance
            yield state

    # A party's first reading is its own prediction.
    stood_before = np.roll(readings.is_standing, 1, axis=0)
    stood_before[0] = False
    is_scored = stood_before & (readings.share[:, :-1] >= LEAST_SHARE)
    states = noting_surprises()
    loss = _loss_ahead(readings, states, is_scored, parameters)
    for _ in states:
        pass
    is_scored &= (~readings.is_ballot | (readings.day.astype("datetime64[D]") < np.datetime64(FIRST_SCORED_ELECTION)))[
        :, None
    ]
    return loss + float(losses(surprises[:, :-1][is_scored], variances[:, :-1][is_scored]).sum())


def _loss_ahead(readings: Readings, states: Iterator[State], is_scored: np.ndarray, parameters: Parameters) -> float:
    """Each month's first national poll, predicted from what was known some months before."""
    polls = np.flatnonzero(~readings.is_ballot & ~readings.is_european)
    polls = polls[np.unique(readings.day[polls] // 30, return_index=True)[1]]
    target = np.repeat(polls, len(DAYS_AHEAD))
    last = np.searchsorted(readings.day, readings.day[target] - np.tile(DAYS_AHEAD, len(polls))) - 1
    target, last = target[last >= 0], last[last >= 0]
    if not target.size:
        return 0
    outlook = carry_forward(readings, states, last, readings.day[target], parameters)
    cell = (outlook.period, readings.leader[target[outlook.period], outlook.party])
    predicted, variance = np.zeros((2, len(target), readings.share.shape[1]))
    np.add.at(predicted, cell, outlook.polled)
    np.add.at(variance, cell, outlook.polled_variance)
    sampling = parameters.design_effect * UNIT_SAMPLING_VARIANCE / readings.sample_size[target, None]
    variance += size_factor(predicted) * (sampling + parameters.house**2)
    counts = is_scored[target] & (predicted[:, :-1] > 0)
    return float(losses((readings.share[target] - predicted)[:, :-1][counts], variance[:, :-1][counts]).sum())


def thinned_readings(polls: pl.DataFrame, reference: Reference) -> list[Readings]:
    step = (pl.col("poll_id").max().over("country") // MOST_POLLS) + 1
    kept = polls.filter(pl.col("poll_id") % step == 0)
    return list(by_country(in_sequence(kept, reference, reference.votes["country"].unique())).values())


def fit(countries: list[Readings], start: Parameters) -> Parameters:
    names = list(asdict(start))

    def parameters_at(logs: Floats) -> Parameters:
        return Parameters(**dict(zip(names, np.exp(logs).tolist(), strict=True)))

    def loss(logs: Floats) -> float:
        return sum(country_loss(readings, parameters_at(logs)) for readings in countries) / 1000

    logs = np.log(list(asdict(start).values()))
    bounds = [(None, 0 if name in ("miss_carried", "jump") else None) for name in names]
    options = {"eps": 1e-3, "ftol": 2e-5, "maxiter": 25}
    return parameters_at(optimize.minimize(loss, logs, method="L-BFGS-B", bounds=bounds, options=options).x)


def widening(polls: pl.DataFrame, reference: Reference, parameters: Parameters, before: date) -> float:
    """How much wider the filter's intervals had to be to hold nine in ten results of earlier elections with polls."""
    elections = reference.votes.filter(pl.col("date") < before, type="parliament")
    periods = elections.select("country", end="date").unique().join(pl.DataFrame({"days": DAYS_BEFORE}), how="cross")
    periods = periods.with_columns(known_by=pl.col("end") - pl.duration(days="days"))
    support = estimate_support(polls, reference, periods, parameters)
    errors = party_errors(support, reference).join(support.periods.filter(pl.col("polls") > 0), on=PERIOD)
    errors = errors.filter(pl.col("actual") >= LEAST_SHARE, pl.col("predicted") > 0)
    margin = NINETY_PERCENT * pl.col("variance").sqrt()
    return float(errors.select(((pl.col("actual") - pl.col("predicted")).abs() / margin).quantile(0.9)).item())


if __name__ == "__main__":
    service = Service()
    with service.engine.connect() as conn:
        polls = load_polls(conn)
        reference = load_reference(conn, service.settings.position_set)
    fitted = fit(thinned_readings(polls, reference), FITTED)
    for name, value in asdict(fitted).items():
        print(f"{name}={value:.3g},")
    for since in WIDENING:
        print(f"widening from {since}: {widening(polls, reference, fitted, since):.2f}")
