"""The text models on real posts, beside sentence-transformers and four pipelines of transformers."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from barometer.settings import Settings
from barometer.texts import encoder_source, make_scorer
from benchmarks.harness import BAROMETER, SHARED, Result, environment_in, run_measured
from etl.text.encoder import Encoder

BASE_SIZE = "FacebookAI/roberta-base"  # as TweetEval's classifiers. Its head is untrained, which costs the same
TEXTS, TEXTS_FOR_PIPELINES = 1000, 128
ROWS = {"small": 100, "50,000 rows": 50_000, "500,000 rows": 500_000}


def texts_a_second(work: Callable[[list[str]], object], texts: list[str]) -> float:
    work(["A first text loads the model."])
    started = time.perf_counter()
    work(texts)
    return len(texts) / (time.perf_counter() - started)


def measure() -> Iterator[Result]:
    from sentence_transformers import SentenceTransformer
    from transformers import pipeline

    if not SHARED.exists():
        return
    posts = pl.read_csv(SHARED / "opinion" / "series" / "posts_biden_2020.csv", infer_schema=False)["text"]
    texts, settings = posts.unique(maintain_order=True).sample(TEXTS, seed=0).to_list(), Settings(_env_file=None)
    ours = texts_a_second(Encoder(encoder_source(settings)).encode, texts)
    stock = texts_a_second(SentenceTransformer(settings.encoder).encode, texts)
    yield Result("encoder: texts a second", ours)
    yield Result("encoder: times as fast as sentence-transformers", ours / stock, ">= 2")
    classify, scorer, few = (
        pipeline("text-classification", BASE_SIZE),
        make_scorer(settings),
        texts[:TEXTS_FOR_PIPELINES],
    )
    # The baseline is the better of its two usual settings, and a fourth of one pipeline's rate.
    best = max(
        texts_a_second(lambda own, size=size: classify(sorted(own, key=len), batch_size=size), few) for size in (1, 16)
    )
    ours = texts_a_second(lambda own: scorer.score(pl.Series(own)), few)
    yield Result("four scores: texts a second", ours)
    yield Result("four scores: times as fast as four pipelines", ours / (best / 4), ">= 8")
    with TemporaryDirectory() as name:
        env, peaks = environment_in(folder := Path(name)), {}
        for size, rows in ROWS.items():
            pl.DataFrame({"text": texts}).sample(rows, with_replacement=True, seed=0).write_csv(folder / "texts.csv")
            peaks[size] = (usage := run_measured([*BAROMETER, "opinion", "score", "texts.csv"], env)).peak
            yield usage.result("opinion score, up to 1,000 distinct texts", size)
        yield Result(
            "opinion score: memory at ten times the rows", peaks["500,000 rows"] / peaks["50,000 rows"], "<= 1.15"
        )
        series = SHARED / "opinion" / "series"
        files = [series / f"{party}_time_series_MEAN.csv" for party in ("Dem", "Rep")]
        yield run_measured([*BAROMETER, "opinion", "forecast", files[0]], env).result("opinion forecast", "paper")
        polls = [
            series / "us2016_national_polls_huffpost.csv",
            *files,
            "--target=clinton",
            "--where=population=Likely Voters",
        ]
        yield run_measured([*BAROMETER, "opinion", "polls", *polls], env).result("opinion polls", "paper")
