"""Storing browsing logs and imported articles. Storing the same twice changes nothing."""

import orjson
import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import stage


def store_log(conn: Connection, visits: pl.DataFrame, days: pl.DataFrame, *, replace: bool) -> None:
    if replace:
        run(conn, "DELETE FROM core.news_visits; DELETE FROM core.news_days")
    stage(conn, "core.news_days", days)
    run(conn, "INSERT INTO core.news_days TABLE staged ON CONFLICT DO NOTHING")
    stage(conn, "core.news_visits, core.news_articles", visits)
    run(
        conn,
        """INSERT INTO core.news_articles (url, key) SELECT DISTINCT url, md5(url)::uuid FROM staged ORDER BY 1
           ON CONFLICT DO NOTHING;
           INSERT INTO core.news_visits SELECT person, visited_at, article_id, seconds
           FROM staged s JOIN core.news_articles a ON key = md5(s.url)::uuid ON CONFLICT DO NOTHING;
           DELETE FROM core.news_articles a WHERE outcome IS DISTINCT FROM 'ok'
              AND NOT EXISTS (SELECT FROM core.news_visits v WHERE v.article_id = a.article_id)""",
    )


def store_articles(conn: Connection, articles: pl.DataFrame) -> None:
    """One with an address is then not fetched."""
    tags = pl.Series("tags", [orjson.dumps(own).decode() for own in articles["tags"].to_list()], pl.String)
    rows = articles.with_columns(tags).filter(pl.coalesce("url", "headline").is_first_distinct())
    stage(conn, "core.news_articles", rows)
    run(
        conn,
        """INSERT INTO core.news_articles (url, key, outcome, headline, tags)
           SELECT url, md5(coalesce(url, headline))::uuid, 'ok', headline, tags FROM staged
           ON CONFLICT (key) DO UPDATE SET outcome = 'ok', headline = excluded.headline, tags = excluded.tags""",
    )
