"""The built-in models on real elections and polls, and Facebook against the polls on the real British posts."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from barometer.output import say
from barometer.service import Service
from benchmarks.harness import SHARED, Result, scratch_service
from collector.polls.areas import read_area
from collector.polls.importing import import_polls
from collector.posts.importing import import_posts
from collector.posts.reading import PostOptions
from collector.reference.countries import country_code
from collector.tables.spelling import Spelling
from db.vocabulary import TARGETS
from etl.estimate.registry import Entry, builtin_models
from etl.estimate.studies import poll_fitting
from etl.estimate.studies.baselines import BASELINES, PLAIN_AVERAGE
from etl.estimate.studies.calibration import DISTANCES
from etl.estimate.studies.poll_validation import validate_against_polls
from etl.estimate.studies.polled_weeks import PolledWeeks
from etl.estimate.studies.summary import summarise
from etl.estimate.studies.training_data import Choice, Material
from etl.estimate.terms import POST_VARIATION
from etl.features.loading import load_observations
from scripts.fit_builtin_models import POLLED, QUOTED, load_training_data, scores_of, with_polls

SHARE_OF_ANCHORED = {"ideology": "<= 0.55", "polarization": "<= 0.70"}
PAPER_TARGETS = {"ideology": "< 0.16", "polarization": "< 0.24"}
BALLOTS = [name for name in BASELINES if name != PLAIN_AVERAGE]


def quoted(material: Material) -> Iterator[Result]:
    """The figure in each model's file has to be the one that `validate` gives."""
    models = {model.name: model for model in builtin_models("extended")}
    for row in summarise(scores_of(material, list(models.values()), QUOTED)).to_dicts():
        label = f"2019 to 2025, {row['model']} ({row['elections']} elections, {row['held_out']} held out)"
        yield Result(f"{label}: RMSE", row["rmse"], f"= {models[row['model']].rmse}")
        for name in (
            "rmse_held_out",
            "mean_of_both_held_out",
            "interval_covers",
            "facebook_gain",
            "gain_low",
            "gain_high",
        ):
            if row[name] is not None:
                yield Result(f"{label}: {name}", row[name])


def with_polls_at(material: Material, days: int) -> Iterator[Result]:
    models = [model for model in builtin_models("extended") if not model.is_linear]
    summary = summarise(with_polls(scores_of(material, models, POLLED, days)))
    for target in TARGETS:
        headline, anchored = summary.filter(target=target).to_dicts()
        label = f"{target}, {days} days before {headline['elections']} polled elections"
        ballots = min(anchored["rmse"], *(headline[name] for name in BALLOTS))
        sign = "<=" if days == DISTANCES[0] else "<"
        yield Result(f"{label}: RMSE, against the plain average", headline["rmse"], f"{sign} {headline[PLAIN_AVERAGE]}")
        yield Result(f"{label}: RMSE, against the best from ballots", headline["rmse"], f"< {ballots}")
        if days == DISTANCES[0]:
            share = headline["rmse"] / anchored["rmse"]
            yield Result(f"{label}: share of the anchored model's RMSE", share, SHARE_OF_ANCHORED[target])
        covered = Result(f"{label}: % inside the 90% interval", 100 * headline["interval_covers"])
        covered.target = "85 to 95"
        covered.met = 85 <= covered.value <= 95
        yield covered


def papers_elections(material: Material) -> Iterator[Result]:
    """We use polls, and the paper did not."""
    paper = pl.read_csv(SHARED / "elections" / "paper_tables_4_5.csv", try_parse_dates=True)
    paper = paper.select("date", country=pl.col("iso3").map_elements(country_code, pl.String))
    choice = Choice(since=paper["date"].min(), until=paper["date"].max())
    scores = scores_of(material, builtin_models("parlgov"), choice).join(paper, on=["country", "date"])
    for row in summarise(scores).to_dicts():
        target = PAPER_TARGETS[row["target"]] if row["headline"] else None
        yield Result(f"{row['elections']} of the paper's 15, parlgov set, {row['model']}: RMSE", row["rmse"], target)


def facebook_against_polls(material: Material) -> Iterator[Result]:
    entries = [Entry(model, builtin=True, active=True, headline=False) for model in builtin_models("extended")]
    for days in (28, 91):
        weeks = PolledWeeks(material, Choice(countries=["GB"]), days)
        _, scored = validate_against_polls(weeks, [entry for entry in entries if entry.model.is_linear])
        fitted = [poll_fitting.search("british", target, weeks).summary for target in TARGETS]
        for row in pl.concat([scored, *fitted], how="diagonal_relaxed").to_dicts():
            label = f"British {row['scored_on']} over {days} days, {row['model'] or 'best fit of ' + row['target']}"
            for name in ("weeks", "rmse", "no_change_rmse", "correlation", "gain_low", "gain_high"):
                yield Result(f"{label}: {name}", row[name])


def post_variation(material: Material) -> Iterator[Result]:
    """What the standard error of a Facebook-only estimate assumes."""
    windows = material.windows.followed.filter(country="GB").select("party_id", end=date(2017, 1, 1))
    posts = load_observations(material.windows.conn, windows, 4 * 365, material.now).posts
    counts = posts.unpivot(["reactions", "comments", "shares"], index=["party_id", "published_at"]).drop_nulls()
    count = pl.col("value")
    fortnights = counts.group_by("party_id", "variable", pl.col("published_at").dt.truncate("2w"))
    variation = fortnights.agg(pl.len(), variation=count.var() / count.mean() ** 2).filter(pl.col("len") >= 10)
    yield Result(
        f"relative variance of a British post's count (assumed: {POST_VARIATION})", variation["variation"].median()
    )


def load_british(service: Service) -> None:
    now = service.clock.now()
    with service.engine.begin() as conn:
        posts = SHARED / "facebook_posts" / "uk_2008_2017.csv"
        import_posts(conn, posts, PostOptions(timezone="UTC-5"), now, lambda *_: None)
        import_polls(conn, [SHARED / "polls" / "uk_2010_2017.csv"], read_area("GB"), Spelling(), [], now)


def measure() -> Iterator[Result]:
    if not SHARED.exists():
        say("Skipped: the real data is not here.")
        return
    with scratch_service() as service:
        now = service.clock.now()
        load_training_data(service, SHARED / "facebook_yearly" / "totals.csv", SHARED / "polls" / "europe_elects")
        with service.engine.connect() as conn:
            material = Material(conn, "extended", now)
            yield from quoted(material)
            for days in DISTANCES:
                yield from with_polls_at(material, days)
            yield from papers_elections(Material(conn, "parlgov", now))
        load_british(service)
        with service.engine.connect() as conn:
            material = Material(conn, "extended", now)
            yield from facebook_against_polls(material)
            yield from post_variation(material)
