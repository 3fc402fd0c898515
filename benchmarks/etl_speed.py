"""`etl --full` at the paper's size, beside pandas."""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks import synthetic
from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from db.connection import run
from db.vocabulary import FEATURES, TARGETS

COMPARED = {
    "party_weeks": ("party_id, week", FEATURES),
    "country_weeks": ("country, week", [f"{target}_{feature}" for target in TARGETS for feature in FEATURES]),
}


def measure() -> Iterator[Result]:
    with scratch_service() as service:
        page_ids = [page_id for page_id, _ in synthetic.choose_pages(service, synthetic.PAPER_PARTIES)]
        synthetic.load(service, page_ids, synthetic.PAPER_POSTS)
        service.run_etl()
        env, ours, theirs = environment(service), [], []
        for _ in range(3):
            synthetic.settle_down(service)
            ours.append(run_measured([*BAROMETER, "etl", "--full"], env))
            theirs.append(run_measured([sys.executable, "-m", "benchmarks.pandas_etl"], env))
        seconds, baseline = median(usage.seconds for usage in ours), median(usage.seconds for usage in theirs)
        yield Result("etl --full, 530,000 posts: seconds", seconds)
        yield Result("etl --full: seconds for pandas", baseline)
        yield Result("etl --full: times as fast as pandas", baseline / seconds, ">= 4")
        yield Result("etl --full: peak MB", max(usage.peak for usage in ours), "< 1500")
        with service.engine.connect() as conn:
            differences = [
                f"""SELECT greatest({", ".join(f"abs(coalesce(a.{c}, -1) - coalesce(b.{c}, -1))" for c in columns)})
                    FROM results.{table} a JOIN pandas_{table} b USING ({key})"""
                for table, (key, columns) in COMPARED.items()
            ]
            differences.append(
                """SELECT abs(a.value - b.value) FROM results.estimates a
                   JOIN pandas_estimates b USING (country, week, model) WHERE coverage = 1 AND basis = 'facebook'"""
            )
            largest = max(run(conn, f"SELECT max(d) FROM ({query}) q (d)").scalar_one() for query in differences)
        yield Result("etl --full: largest difference from pandas", largest, "< 0.00001")
