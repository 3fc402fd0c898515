import random
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from fastapi.testclient import TestClient

from barometer.daemon.http import make_app
from etl.news.people import with_diets, with_tracking
from etl.news.regressions import fit
from tests.samples import TOPICS, sentence, write


def write_study(french=4):
    """Those who read about politics vote more often."""
    rng, articles, log, survey = (
        random.Random(0),
        ["url,headline,tags"],
        ["person,time,url"],
        ["id,country,voted,age,sex"],
    )
    for topic in TOPICS:
        articles += [f"https://daily.example/{topic}/{n},{sentence(rng, topic)},{topic}|All" for n in range(80)]
    for person in range(300):
        interest = rng.random()
        for day in range(1, 11):
            topic = "politics" if rng.random() < interest else rng.choice(list(TOPICS)[1:])
            log.append(f"P{person},2026-05-{day:02} 10:00,https://daily.example/{topic}/{rng.randrange(80)}")
        country = "FR" if person < french else "de"
        survey.append(f"P{person},{country},{rng.random() < interest},{rng.randint(18, 80)},{rng.choice('fm')}")
    files = {"articles": articles, "log": log, "survey": survey, "domains": ["domain", "daily.example"]}
    for name, lines in files.items():
        write(f"{name}.csv", "\n".join(lines))


def test_a_planted_effect_is_found(cli, sql, service, small_models):
    write_study()
    cli("news", "import", "log.csv", "--domains", "domains.csv")
    assert "news articles" in cli("news", "embed", status=2).err
    cli("news", "articles", "articles.csv")
    stored = {row["url"]: row["tags"] for row in cli("news", "headlines").rows}
    assert (len(stored), stored["https://daily.example/sport/3"]) == (80 * len(TOPICS), "sport|All")
    assert "news embed" in cli("news", "topics", status=2).err
    cli("news", "articles", write("untagged.csv", "url,headline\nhttps://daily.example/untagged,A headline alone\n"))
    assert float(cli("news", "embed").rows[0]["accuracy"]) > 0.95
    assert sql("SELECT count(*) FROM results.news_vectors") == [(len(stored) + 1,)]
    assert float(cli("news", "embed", "--top-layers", "1").rows[0]["accuracy"]) > 0.95
    typical = [row for row in cli("news", "topics").rows if row["kind"] == "cluster"]
    assert (
        len({(row["number"], row["headline"][:4]) for row in typical}) == len({row["number"] for row in typical}) == 5
    )
    politics = next(row["number"] for row in typical if row["headline"].startswith("politics"))
    survey = "survey.csv", "--survey-date", "2026-05-11"
    options = (
        "--outcome=voted",
        "--control=age",
        "--control=Sex",
        f"--feature=cluster_{politics}_share",
        "--feature=articles",
    )
    done = cli("news", "regress", *survey, *options, status=1)
    assert "cannot be estimated for FR" in done.err
    terms = {row["term"]: row for row in done.rows if row["country"] == "DE"}
    assert float(terms[f"cluster_{politics}_share"]["importance"]) == 100 and float(terms["age"]["p"]) > 0.01
    assert float(terms[f"cluster_{politics}_share"]["z"]) > 6
    assert cli("news", "features", *survey).rows[7]["person"] == "P7"
    cli("news", "embed", "--top-layers", "1"), cli("news", "topics")
    assert sql("SELECT count(*) FROM analytics.news_regressions") == [(len(done.rows),)]  # neither was done again
    page = TestClient(make_app(service)).get("/news").text
    assert "Importance: voted on articles, cluster_" in page and "P7" not in page and "daily.example" not in page


def test_a_log_names_the_domains_left_out_and_refuses_a_doubtful_duration(cli, service):
    command = "news", "import", "log.csv", "--domains", write("d.csv", "domain\nDaily.example.\nportal.example/NEWS")
    log = "person;time;url;duration\nA;2026-05-01 10:00;https://daily.example/a/1;40\nA;2026-05-02 10:00;x;"
    write("log.csv", log + "1.300")
    assert "row 3: duration is '1.300'" in cli(*command, status=2).err
    write("log.csv", log + "1,3")
    done = cli(*command)
    assert done.rows[0]["news_visits"] == "1" and "portal.example/news" in done.err


def test_diets_worked_by_hand():
    def at(day):
        return datetime(2026, 5, day, tzinfo=UTC)

    survey = pl.DataFrame({"person": [1, 2, 3, 4, 5], "country": "DE", "surveyed_at": at(10)})
    seen = [(person, date(2026, 5, day)) for person in (1, 2, 5) for day in (1, 4, 7, 20)] + [(3, date(2026, 5, 1))]
    people = with_tracking(survey, pl.DataFrame(seen, ["person", "day"], orient="row"), None, 2)
    read = [
        (1, at(1), 1, 10.0, 1, 1.0),
        (1, at(4), 1, 20.0, 1, 1.0),
        (1, at(4), 2, 10.0, 2, 3.0),
        (1, at(20), 3, 9.0, 2, 9.0),
    ]
    columns = ["person", "visited_at", "article_id", "seconds", "cluster", "component_1"]
    visits = pl.DataFrame([*read, (5, at(1), 4, 5.0, None, None)], columns, orient="row")
    diets = with_diets(people, visits.with_columns(is_unknown=pl.col("cluster").is_null()), 2, ["component_1"])
    features = diets.select(
        "articles", "cluster_1_count", "cluster_1_share", "component_1_mean", "component_1_variance"
    )
    assert features.rows() == [(2, 1, 0.75, 2, 2), (0, 0, 0, 0, 0), *[(None,) * 5] * 3]
    assert [reason[:7] for reason in diets["left_out"].drop_nulls()] == ["not tra", "no brow", "none of"]


def test_the_estimates_are_those_of_statsmodels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2)) * [1000, 0.01]
    y = (rng.random(400) < 1 / (1 + np.exp(-x[:, 0] / 1000))).astype(float)
    *rows, twice, flat = fit(y, {"a": x[:, 0], "b": x[:, 1], "twice": x[:, 0] * 2 + 1, "flat": np.ones(400)})
    expected = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    assert [row["coefficient"] for row in rows] == pytest.approx(expected.params, rel=1e-5)
    assert [row["standard_error"] for row in rows] == pytest.approx(expected.bse, rel=1e-4)
    assert "follows from" in twice["reason"] and "same for everybody" in flat["reason"]


@pytest.mark.parametrize(
    ("y", "x", "reason"),
    [
        ([1] * 8, range(8), "same answer"),
        ([1] + [0] * 7, range(8), "only 1 people"),
        ([0] * 4 + [1] * 4, range(8), "x separates"),
        ([0, 1] * 4, [0] * 7 + [1], "x separates"),
    ],
)
def test_a_regression_that_cannot_be_estimated_says_why(y, x, reason):
    [row] = fit(np.array(y, float), {"x": np.array(x, float)})
    assert reason in row["reason"]
