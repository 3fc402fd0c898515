"""A wrong link gives a plausible wrong number, so the built-in ones are checked against the real ballots."""

import csv
from datetime import date

import polars as pl

from collector.polls.importing import import_polls
from collector.polls.linking import builtin_links
from collector.reference.builtin import DATA
from collector.tables.spelling import Spelling
from db.connection import run
from etl.estimate.inputs.polls import load_polls
from etl.estimate.support.estimating import estimate_support
from etl.estimate.support.scoring import party_errors
from etl.reference import load_reference
from tests.samples import NOW

KNOWN_MISSES = {
    ("CZ", "829"): "the ballot credits SPOLU's votes to the ODS",
    ("CZ", "2024"): "the ballot credits the Pirates' votes to their partner STAN",
    ("BG", "2638"): "the ballot of 2022 credits Democratic Bulgaria's votes to this member",
    ("BG", "2847"): "it was two months old, and won twice what it polled",
    ("HR", "2810"): "the file has no poll of it before its first success",
    ("IE", "30"): "the file has no column for independents",
    ("SK", "1759"): "it surged after the last polls",
}


def test_every_link_names_a_party_of_its_country():
    with (DATA / "parties.csv").open(encoding="utf-8") as file:
        countries = {row["party"]: row["country"] for row in csv.DictReader(file)}
    for (country, label), dated in builtin_links().items():
        assert next(iter(dated)) is None, label
        assert {countries.get(key) for keys in dated.values() for key in keys} == {country}, label
    assert len({country for country, _ in builtin_links()}) == 28


def test_the_real_polls_agree_with_the_ballots(shared, service):
    paths = sorted((shared / "polls" / "europe_elects").glob("*.csv"))
    with service.engine.connect() as conn:
        import_polls(conn, paths, None, Spelling(), [], NOW)
        assert run(conn, "SELECT count(*) FROM core.polls").scalar() == 14_940
        polls = load_polls(conn)
        reference = load_reference(conn, "extended")

    columns = polls.filter(pl.col("party_id").is_null(), pl.col("label") == pl.col("part"))
    unplaced = columns.group_by("country", "label").agg(pl.col("share").mean(), polls=pl.len())
    assert unplaced.filter(pl.col("share") >= 2.5, pl.col("polls") >= 5).rows() == []

    days = pl.col("date").is_between(date(2018, 6, 1), date(2024, 4, 30))
    elections = reference.votes.filter(days, type="parliament").select("country", end="date").unique()
    support = estimate_support(polls, reference, elections)
    errors = party_errors(support, reference).join(support.periods.filter(pl.col("polls") > 0), on=["country", "end"])
    miss = (pl.col("predicted") - pl.col("actual")).abs()
    relative = miss / pl.max_horizontal("predicted", "actual")
    far = errors.filter((miss > 6) & (relative > 0.45) | (miss > 3.5) & (relative > 0.8))
    assert set(far.join(reference.parties, on="party_id").select("country", "key").rows()) <= set(KNOWN_MISSES)
    assert errors.height > 400

    # Belgium's regions, weighted, give its national result.
    assert errors.filter(country="BE").select(miss.mean()).item() < 1.5
