"""Importing beside pandas, and memory at five million rows."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from barometer.service import Service
from benchmarks import synthetic
from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from db.connection import connect, parse_url, run
from db.vocabulary import ENGAGEMENT


def write_file(service: Service, scale: int) -> Path:
    handles = dict(synthetic.choose_pages(service, synthetic.PAPER_PARTIES * scale))
    path = service.settings.home / "posts.csv"
    with path.open("wb") as file:
        for frame in synthetic.make_posts(list(handles), synthetic.PAPER_POSTS * scale):
            page = pl.col("page_id").replace_strict(handles).alias("page")
            frame.select(page, "post_id", "published_at", "kind", "text", *ENGAGEMENT).write_csv(
                file, include_header=not file.tell(), datetime_format="%Y-%m-%dT%H:%M:%SZ"
            )
    return path


def import_with_pandas(path: str) -> None:
    """The easier job: no checks, no matching with what is stored, no coverage."""
    import pandas as pd

    engine = connect(parse_url(os.environ["BAROMETER_DATABASE_URL"]))
    pages = pd.read_sql("SELECT coalesce(handle, account_ids[1]) AS page, page_id FROM core.pages", engine)
    counts = dict.fromkeys(ENGAGEMENT, "Int64")
    posts = pd.read_csv(path, dtype={"post_id": str, "page": str, **counts}, parse_dates=["published_at"])
    posts = posts.merge(pages, on="page").drop(columns="page").assign(platform="facebook")
    with engine.begin() as conn:
        options = {"schema": "core", "if_exists": "append", "index": False, "chunksize": 50_000}
        posts.assign(source="table", settled=True, exact=True).to_sql("posts", conn, **options)
        posts.drop(columns=["kind", "text"]).assign(batch_id=1).to_sql("readings", conn, **options)


def measure() -> Iterator[Result]:
    seconds = []
    for command in ([*BAROMETER, "import", "posts"], [sys.executable, "-m", "benchmarks.import_export"]):
        with scratch_service() as service:
            seconds.append(run_measured([*command, write_file(service, 1)], environment(service)).seconds)
            with service.engine.connect() as conn:
                assert run(conn, "SELECT count(*) FROM core.readings").scalar() == synthetic.PAPER_POSTS
    yield Result("import posts, 530,000: seconds", seconds[0])
    yield Result("import posts: seconds for pandas", seconds[1])
    yield Result("import posts: times as fast as pandas", seconds[1] / seconds[0], ">= 3")
    with scratch_service() as service:
        commands = {
            "import posts": ["import", "posts", write_file(service, 10)],
            "export to CSV": ["export", "posts", "-o", "out.csv"],
            "export to Parquet": ["export", "posts", "-o", "out.parquet"],
        }
        for name, arguments in commands.items():
            usage = run_measured([*BAROMETER, *arguments], environment(service))
            yield Result(f"{name}, 5.3 million: seconds", usage.seconds)
            yield Result(f"{name}, 5.3 million: peak MB", usage.peak, "< 1000")


if __name__ == "__main__":
    import_with_pandas(sys.argv[1])
