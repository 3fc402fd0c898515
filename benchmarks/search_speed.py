"""Searching 5 million posts of varied texts. SEARCH_POSTS=530000 tries the paper's size."""

import os
import time
from collections.abc import Iterator
from datetime import date
from unittest.mock import patch

import numpy as np
import polars as pl

from barometer.service import Service
from benchmarks import synthetic
from benchmarks.harness import Result, scratch_service
from benchmarks.varied_texts import LANGUAGES, SHARED, Vocabulary
from db import writer
from db.admin.analyst import as_analyst
from db.connection import run
from db.records import Batch, Interval
from db.search.posts import posts_query
from db.search.request import Search
from db.search.weeks import weeks_query
from db.simulation import admit
from db.vocabulary import MODELLED
from etl.search.usual import compute_usual_engagement, publish_usual_engagement

POSTS = int(os.environ.get("SEARCH_POSTS", 5_000_000))
QUERIES = 200
COMMONEST, RAREST = 10, 50_000  # ranks; the first ten words of a language are "the", "and" and their like
PAGE, PARTIES_IN_THE_CHART = 50, 8
SIZES = """SELECT pg_relation_size('core.posts_words') + pg_relation_size('core.posts_domain'),
                  sum(pg_column_size(words)), sum(pg_column_size(text)) FROM core.posts"""


def measure() -> Iterator[Result]:
    vocabulary = Vocabulary()
    yield from import_cost(vocabulary)
    with scratch_service() as service:
        countries = prepare(service, vocabulary)
        yield from time_searches(service, vocabulary, countries)


def prepare(service: Service, vocabulary: Vocabulary) -> list[str]:
    """The index is built after the posts are stored, as a restore does. That takes a fraction of the time."""
    with service.engine.begin() as conn:
        create_index = run(conn, "SELECT pg_get_indexdef('core.posts_words'::regclass)").scalar_one()
        run(conn, "DROP INDEX core.posts_words")
    countries = load(service, vocabulary, POSTS)[1]
    with service.engine.begin() as conn:
        run(conn, f"SET LOCAL maintenance_work_mem = '1GB'; {create_index}")
        publish_usual_engagement(conn, compute_usual_engagement(conn, full=True))
    synthetic.settle_down(service)
    return countries


def import_cost(vocabulary: Vocabulary) -> Iterator[Result]:
    posts = min(POSTS, synthetic.PAPER_POSTS) // 4
    with scratch_service() as service, patch("db.writer.SEARCHABLE", {}):
        with service.engine.begin() as conn:
            run(conn, "DROP INDEX core.posts_words, core.posts_domain")
        without = load(service, vocabulary, posts)[0]
    with scratch_service() as service:
        with_index = load(service, vocabulary, posts)[0]
    yield Result("storing a post without the index, microseconds", without / posts * 1e6, size=f"{posts:,} posts")
    yield Result("storing a post with the index, microseconds", with_index / posts * 1e6, size=f"{posts:,} posts")


def load(service: Service, vocabulary: Vocabulary, posts: int) -> tuple[float, list[str]]:
    """Returns the seconds that storing took, and the countries. Each writes in the language of its place in them."""
    wanted = max(synthetic.PAPER_PARTIES, posts * synthetic.PAPER_PARTIES // synthetic.PAPER_POSTS)
    page_ids = [page_id for page_id, _ in synthetic.choose_pages(service, wanted)]
    rng = np.random.default_rng(1)
    batch = Batch(platform=MODELLED, source="simulated", route="file", started_at=synthetic.END)
    seconds = 0.0
    with service.engine.begin() as conn:
        admit(conn, simulated=True)
        country_of = dict(run(conn, "SELECT page_id, country FROM core.counted_pages").all())
        countries = sorted(set(country_of.values()))
        language_of = {page_id: countries.index(country) % LANGUAGES for page_id, country in country_of.items()}
        batch_id = writer.open_batch(conn, batch)
        for frame in synthetic.make_posts(page_ids, posts):
            languages = frame["page_id"].replace_strict(language_of).to_numpy()
            frame = frame.with_columns(text=pl.lit(vocabulary.texts(languages, rng)))
            started = time.perf_counter()
            writer.store_posts(conn, batch_id, batch, frame)
            seconds += time.perf_counter() - started
        for page_id in page_ids:
            covered = Interval(page_id=page_id, start=synthetic.START, end=synthetic.END, basis="stated")
            writer.store_interval(conn, batch_id, covered)
    return seconds, countries


def mixed_searches(vocabulary: Vocabulary, countries: list[str]) -> Iterator[tuple[Search, str]]:
    """Every form of query. Half name a country, a third a year, and a fifth use words that all languages share."""
    rng = np.random.default_rng(2)
    forms = ["{0}", "{0}", "{0} {1}", '"{0} {1}"', "{0} OR {1}", "{0} -{1}", "{0:.6}*"]
    for _ in range(QUERIES):
        place = int(rng.integers(len(countries)))
        language = SHARED if rng.random() < 0.2 else place % LANGUAGES
        ranks = np.exp(rng.uniform(np.log(COMMONEST), np.log(RAREST), 2)).astype(int)
        query = rng.choice(forms).format(*(vocabulary.word(language, int(rank)) for rank in ranks))
        period = {"since": date(2020, 1, 1), "until": date(2020, 12, 31)} if rng.random() < 1 / 3 else {}
        search = Search(query, countries=[countries[place]] if rng.random() < 0.5 else [], **period)
        yield search, str(rng.choice(["published_at", "shares", "overperformance"]))


def first_page(service: Service, search: Search, order: str) -> float:
    started = time.perf_counter()
    with as_analyst(service.engine) as conn:
        search.check(conn)
        for statement, values in (posts_query(search, order, limit=PAGE), weeks_query(search, PARTIES_IN_THE_CHART)):
            run(conn, statement, **values).all()
    return time.perf_counter() - started


def time_searches(service: Service, vocabulary: Vocabulary, countries: list[str]) -> Iterator[Result]:
    size = f"{POSTS:,} posts"
    times = [first_page(service, *asked) * 1000 for asked in mixed_searches(vocabulary, countries)]
    yield Result("first page with its chart, median, ms", np.median(times), size=size)
    yield Result("first page with its chart, 95th percentile, ms", np.percentile(times, 95), "< 300", size=size)
    yield Result("first page with its chart, slowest, ms", max(times), size=size)
    ratios = [against_a_scan(service, vocabulary.word(language, 20_000)) for language in range(3)]
    yield Result("a rare word, times as fast as a regular expression", min(ratios), ">= 20", size=size)
    with service.engine.connect() as conn:
        index, words, texts = run(conn, SIZES).one()
    yield Result("the index with its column of words, bytes a post", (index + words) / POSTS, size=size)
    yield Result("the text itself, bytes a post", texts / POSTS, size=size)


def against_a_scan(service: Service, word: str) -> float:
    statement, values = posts_query(Search(word))
    with as_analyst(service.engine) as conn:
        started = time.perf_counter()
        ours = {row.post_id for row in run(conn, statement, **values)}
        between = time.perf_counter()
        pattern = rf"(^| ){word.replace('ä', 'a').replace('a', '(a|ä)')}( |$)"
        scanned = {row.post_id for row in run(conn, "SELECT * FROM posts WHERE text ~* %(word)s", word=pattern)}
        assert ours == scanned
        return (time.perf_counter() - between) / (between - started)
