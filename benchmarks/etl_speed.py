"""`etl --full` at the paper's size, beside pandas."""

import os
import sys
from collections.abc import Iterator
from statistics import median
from unittest.mock import patch

from barometer.service import Service
from benchmarks import synthetic
from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from db.connection import run
from db.vocabulary import FEATURES, TARGETS

POSTS = int(os.environ.get("BENCH_POSTS", synthetic.PAPER_POSTS))
REPEATS = int(os.environ.get("BENCH_REPEATS", 3))
FULL = [*BAROMETER, "etl", "--full"]
PANDAS = [sys.executable, "-m", "benchmarks.pandas_etl"]
WEEKLY_TABLES = (
    *("party_weeks", "country_weeks", "usual_engagement", "attention"),
    *("estimates", "support", "electorates", "dimension_weeks"),
)
COMPARED = {
    "party_weeks": ("party_id, week", FEATURES),
    "country_weeks": ("country, week", [f"{target}_{feature}" for target in TARGETS for feature in FEATURES]),
}
EQUAL_ESTIMATES = """
SELECT avg((abs(ours.value - theirs.value) < 0.00001)::integer)
FROM results.estimates ours JOIN pandas_estimates theirs USING (country, week, model)
WHERE coverage = 1 AND basis = 'facebook'
"""


def measure() -> Iterator[Result]:
    with scratch_service() as service:
        page_ids = [page_id for page_id, _ in synthetic.choose_pages(service, synthetic.PAPER_PARTIES)]
        env = environment(service)
        headline = _headline_seconds(service, env)
        synthetic.load(service, page_ids, POSTS)
        service.run_etl()
        ours = []
        again = []
        theirs = []
        for _ in range(REPEATS):
            _empty_results(service)
            ours.append(run_measured(FULL, env))
            synthetic.settle_down(service)
            again.append(run_measured(FULL, env).seconds)
            theirs.append(run_measured(PANDAS, env))
        seconds = median(usage.seconds for usage in ours)
        baseline = median(usage.seconds for usage in theirs)
        yield Result(f"etl --full, {POSTS:,} posts: seconds", seconds)
        yield Result("etl --full: seconds when run again, which leaves unchanged estimates alone", median(again))
        yield Result("etl --full: seconds of the first for the headline, which pandas lacks", headline)
        yield Result("etl --full: seconds for pandas", baseline)
        yield Result("etl --full, all of it: times as fast as pandas", baseline / seconds, ">= 4")
        yield Result("etl --full, less the headline: times as fast as pandas", baseline / (seconds - headline))
        yield Result("etl --full: peak MB", max(usage.peak for usage in ours), "< 1500")
        yield from _agreement(service)


def _empty_results(service: Service) -> None:
    """pandas writes every row each time, so we must too."""
    with service.engine.begin() as conn:
        run(conn, f"TRUNCATE {', '.join(f'results.{table}' for table in WEEKLY_TABLES)}")
    synthetic.settle_down(service)


def _headline_seconds(service: Service, env: dict[str, str]) -> float:
    """What a full run takes without any post, beyond a run that has nothing to do."""
    full = []
    idle = []
    for _ in range(REPEATS):
        _empty_results(service)
        full.append(run_measured(FULL, env).seconds)
        idle.append(run_measured([*BAROMETER, "etl"], env).seconds)
    return median(full) - median(idle)


def _agreement(service: Service) -> Iterator[Result]:
    with patch("etl.estimate.terms.FRINGE_SHARE", 2):  # pandas does not limit a fringe party's share
        service.run_etl(full=True)
    with service.engine.connect() as conn:
        for table, (key, columns) in COMPARED.items():
            differences = ", ".join(f"abs(coalesce(ours.{name}, -1) - coalesce(theirs.{name}, -1))" for name in columns)
            largest = run(
                conn,
                f"""SELECT max(greatest({differences}))
                    FROM results.{table} ours JOIN pandas_{table} theirs USING ({key})""",
            ).scalar_one()
            yield Result(f"etl --full: largest difference from pandas in {table}", largest, "< 0.00001")
        equal = run(conn, EQUAL_ESTIMATES).scalar_one()
        yield Result("etl --full: share of the linear estimates that equal pandas'", equal, "= 1")
