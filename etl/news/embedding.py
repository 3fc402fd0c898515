"""The step that gives each stored article its 50-dimensional vector."""

import hashlib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Engine

from db.connection import run
from db.frames import read_frame, stage, write_frame
from etl.news import steps
from etl.news.pairs import Array, accuracy, find_tagging
from etl.news.vectors import packed, unpacked
from etl.text.encoder import Encoder
from etl.text.source import Source

Progress = Callable[[int, int], None]
ENCODED_AT_ONCE = 2000


def embed(
    engine: Engine, source: Source, least_uses: int, top_layers: int, now: datetime, progress: Progress
) -> dict[str, Any]:
    options = {"encoder": source.name, "least_uses": least_uses, "top_layers": top_layers}
    with engine.connect() as conn:
        if steps.EMBED.current_options(conn) == options:
            return steps.figures_of(conn, steps.EMBED)
        making = steps.EMBED.begin(conn, options)
        schema = {"article_id": pl.Int32, "headline": pl.String, "tags": pl.String}
        articles = read_frame(conn, "SELECT * FROM core.news_articles WHERE outcome = 'ok'", schema)
    tags = pl.col("tags").str.json_decode(pl.List(pl.String))
    # An article without tags teaches nothing, but it was read and needs its vector.
    uses = articles.with_columns(tags).explode("tags", empty_as_null=True)
    headlines = uses.group_by("headline").agg("tags").sort("headline")
    tagging = find_tagging(headlines, least_uses)
    texts = headlines["headline"].to_list()

    from etl.news.projection import Projection

    projection = Projection(tagging, _encoded(engine, source, None, tagging.tags, progress))
    vectors = _encoded(engine, source, None, texts, progress)
    projection.fit(vectors)
    if top_layers:
        name = hashlib.sha256(repr([texts, tagging.tags, source.name, top_layers]).encode()).hexdigest()[:16]
        adapter = source.cache / f"news-{name}.npz"
        if not adapter.exists():
            draft = adapter.with_stem("draft")
            projection.tune_encoder(source, texts, top_layers, draft, progress)
            draft.rename(adapter)
        projection = Projection(tagging, projection.encoded_tags.numpy())
        vectors = _encoded(engine, source, adapter, texts, progress)
        projection.fit(vectors)
    placed, placed_tags = projection.apply(vectors)
    share_right, pairs = accuracy(tagging, placed, placed_tags)
    figures = {
        "headlines": len(texts),
        "tags": len(tagging.tags),
        "test_pairs": pairs,
        "accuracy": round(share_right, 4),
    }
    rows = articles.join(headlines.select("headline", packed(placed)), on="headline")
    with engine.begin() as conn:
        run(conn, "DELETE FROM results.news_vectors")
        write_frame(conn, "results.news_vectors", rows.select("article_id", "vector"))
        steps.finish(conn, making, figures, now)
    return figures


def _encoded(engine: Engine, source: Source, adapter: Path | None, texts: list[str], progress: Progress) -> Array:
    """What was encoded before is kept in the database, so that this resumes."""
    encoder = Encoder(source, adapter)
    name = f"{encoder.fingerprint} {adapter.stem if adapter else ''}"
    parts = []
    for start in range(0, len(texts), ENCODED_AT_ONCE):
        progress(start, len(texts))
        rows = pl.DataFrame({"text": texts[start : start + ENCODED_AT_ONCE]})
        rows = rows.with_columns(digest=pl.Series([hashlib.md5(text.encode()).hexdigest() for text in rows["text"]]))
        with engine.begin() as conn:
            known = read_frame(
                conn,
                """SELECT replace(digest::text, '-', '') AS digest, vector FROM results.news_encodings
                   WHERE digest = ANY(%(digests)s::uuid[]) AND encoder = %(name)s""",
                {"digest": pl.String, "vector": pl.String},
                digests=rows["digest"].to_list(),
                name=name,
            )
            new = rows.join(known, on="digest", how="anti")
            new = new.select("digest", packed(encoder.encode(new["text"].to_list()))) if new.height else known.clear()
            stage(conn, "results.news_encodings", new.select("digest", pl.lit(name).alias("encoder"), "vector"))
            run(
                conn, "INSERT INTO results.news_encodings (digest, encoder, vector) TABLE staged ON CONFLICT DO NOTHING"
            )
        parts.append(unpacked(rows.join(pl.concat([known, new]), on="digest", maintain_order="left")["vector"]))
    return np.concatenate(parts)
