"""Importing and exporting posts as a pandas script would. It has the easier job: no checks, matching or coverage."""

import os
import sys

import pandas as pd
from sqlalchemy import Engine

from db.connection import connect, parse_url
from db.vocabulary import ENGAGEMENT


def import_posts(engine: Engine, path: str) -> None:
    pages = pd.read_sql("SELECT coalesce(handle, account_ids[1]) AS page, page_id FROM core.pages", engine)
    counts = dict.fromkeys(ENGAGEMENT, "Int64")
    posts = pd.read_csv(path, dtype={"post_id": str, "page": str, **counts}, parse_dates=["published_at"])
    posts = posts.merge(pages, on="page").drop(columns="page").assign(platform="facebook")
    with engine.begin() as conn:
        options = {"schema": "core", "if_exists": "append", "index": False, "chunksize": 50_000}
        posts.assign(source="table", settled=True, exact=True).to_sql("posts", conn, **options)
        posts.drop(columns=["kind", "text"]).assign(batch_id=1).to_sql("readings", conn, **options)


def export_posts(engine: Engine, path: str) -> None:
    pd.read_sql("SELECT * FROM analytics.posts", engine).to_csv(path, index=False)


if __name__ == "__main__":
    job = {"import": import_posts, "export": export_posts}[sys.argv[1]]
    job(connect(parse_url(os.environ["BAROMETER_DATABASE_URL"])), sys.argv[2])
