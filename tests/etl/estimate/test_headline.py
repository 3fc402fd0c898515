import json
import shutil
from dataclasses import asdict
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from db.changes import change_between, split_between
from etl.estimate.support.parameters import FITTED
from etl.indices import INDICES
from tests.etl.estimate.made_up import write_polls
from tests.samples import DAY, LABOUR, MONDAY, NATIONALIST, daily, post, store, write

MALTA = "FROM analytics.estimates WHERE country = 'MT' AND model = 'support-ideology'"
VIEWS = ("estimates", "dimension_weeks", "headline_parties", "party_support", "attention", "attention_gaps")


def maltese_rows(sql):
    query = "SELECT (to_jsonb(v) - 'run_id')::text FROM analytics.{} v WHERE country = 'MT' ORDER BY 1"
    return {view: sql(query.format(view)) for view in VIEWS}


def test_a_new_installation_has_every_country_since_2014_from_its_ballots(sql, whole_history):
    assert sql(
        """SELECT count(DISTINCT country), min(week), max(week), count(*) = count(value), bool_and(low < high),
                  array_agg(DISTINCT basis), bool_and(fallback_reason LIKE 'it leans on the ballots%')
           FROM analytics.estimates WHERE headline"""
    ) == [(28, date(2013, 12, 30), date(2026, 8, 10), True, True, ["ballots"], True)]
    # In the week of an election the headline is its result, on every dimension, and that step is a break.
    rows = sql(
        """SELECT w.ideology, w.polarization, e.ideology, e.polarization
           FROM analytics.dimension_weeks w JOIN analytics.dimension_elections e USING (country, dimension)
           WHERE country = 'DE' AND week = '2025-02-17' AND date = '2025-02-23'"""
    )
    assert len(rows) == 5 and all(row[:2] == pytest.approx(row[2:], abs=0.05) for row in rows)
    germany = "FROM analytics.estimates WHERE country = 'DE' AND model = 'support-ideology' AND week > '2025-01-01'"
    assert sql(f"SELECT week, notable {germany} AND (series_break OR notable)") == [(date(2025, 2, 17), False)]
    widths = [width for (width,) in sql(f"SELECT high - low {germany} AND week >= '2025-02-17' ORDER BY week")]
    assert widths == sorted(widths) and widths[-1] > 2 * widths[0]
    assert sql(
        """SELECT abs(difference) > 0.2 FROM analytics.position_dependence
           WHERE (country, week, target) = ('EE', '2024-01-01', 'ideology')"""
    ) == [(True,)]


def test_a_change_splits_exactly_between_any_two_weeks(service, sql, whole_history):
    earlier, later = date(2017, 3, 6), date(2023, 1, 2)
    with service.engine.connect() as conn:
        changes = {(row["country"], row["target"]): row["change"] for row in change_between(conn, earlier, later)}
        assert len(changes) == 56
        for (country, target), change in changes.items():
            parts = [row for row in split_between(conn, country, earlier, later) if row["target"] == target]
            assert sum(row["points"] for row in parts) == pytest.approx(change, abs=1e-4), (country, target)
        assert {row["cause"] for row in split_between(conn, "IT", earlier, later)} == {"support", "position"}
    weekly = sql(
        """SELECT target, sum(points) FROM analytics.changes
           WHERE country = 'IT' AND week > %(earlier)s AND week <= %(later)s GROUP BY 1""",
        earlier=earlier,
        later=later,
    )
    assert dict(weekly) == pytest.approx({target: changes["IT", target] for target in INDICES}, abs=1e-3)


def test_the_headline_follows_the_polls_and_an_update_equals_a_full_run(cli, service, sql, clock):
    cli("import", "parties", write("p.csv", "country,name,left_right\nMT,PL,3\nMT,PN,7\n"))
    daily(service, LABOUR, 0, 8, comments=10)
    store(
        service,
        NATIONALIST,
        [post(9000 + n, MONDAY + n * DAY, comments=90) for n in range(28)],
        covers=(MONDAY, MONDAY + 28 * DAY),
    )
    service.run_etl()
    unpolled = maltese_rows(sql)
    cli("import", "polls", write_polls(date(2022, 4, 6), [55] * 10 + [35] * 6))

    week = "AND week = '2022-07-18'"
    [(value, basis, age)] = sql(f"SELECT value, basis, data_age_days {MALTA} {week}")
    support = sql(
        f"""SELECT s.share, left_right FROM analytics.party_support s
            JOIN analytics.headline_parties USING (country, week, party_id) WHERE country = 'MT' {week}"""
    )
    by_hand = pl.DataFrame(support, ["share", "left_right"], orient="row").select(INDICES["ideology"](pl.col("share")))
    assert (value, basis, age) == (pytest.approx(by_hand.item(), abs=1e-3), "polls", 5)
    assert value == pytest.approx((35 * 3 + 61 * 7) / 96, abs=0.15)
    assert sql(f"SELECT min(week) {MALTA} AND notable AND week > '2022-04-11'") == [(date(2022, 6, 13),)]
    later = sql(
        f"SELECT basis, high - low {MALTA} AND week IN ('2022-07-18', '2023-01-02', '2025-01-06') ORDER BY week"
    )
    assert [basis for basis, _ in later] == ["polls", "blended", "ballots"] and later[0][1] < later[1][1]

    # PN's reactions are unknown, so only comments count: 21 x 10 against 7 x 90.
    attention = "FROM analytics.attention WHERE week = '2022-05-09' ORDER BY party"
    assert sql(f"SELECT party, post_share, engagement_share, engagement_counts, support_basis {attention}") == [
        ("PL", 75, 25, "comments", "polls"),
        ("PN", 25, 75, "comments", "polls"),
    ]
    [(labour,), _] = sql(f"SELECT support_share / 100 {attention}")
    assert sql("SELECT ideology_posts, ideology_gap FROM analytics.attention_gaps WHERE week = '2022-05-09'") == [
        (4, pytest.approx(6 - (7 - 4 * labour), abs=1e-4))
    ]

    # A later poll changes no earlier week, and one from before 2014 lengthens the series until it is undone.
    published = sql(f"SELECT value, low {MALTA} AND week < '2022-08-01' ORDER BY week")
    cli("import", "polls", write_polls(date(2022, 8, 3), [60], "later.csv"))
    assert sql(f"SELECT value, low {MALTA} AND week < '2022-08-01' ORDER BY week") == published
    updated = maltese_rows(sql)
    cli("import", "polls", write_polls(date(2012, 1, 4), [60], "old.csv"))
    assert sql(f"SELECT min(week) {MALTA}") == [(date(2012, 1, 2),)]
    [(batch,)] = sql("SELECT max(batch_id) FROM core.batches")
    cli("import", "undo", batch)
    service.run_etl()
    assert maltese_rows(sql) == updated != unpolled
    service.run_etl(full=True)
    assert maltese_rows(sql) == updated


def test_forming_a_joint_list_is_a_break_and_no_notable_change(cli, service, sql):
    parties = "country,name,left_right,members\nMT,PL,2,\nMT,PN,9,\nMT,Third,5,\nMT,Together,,PL; Third\n"
    cli("import", "parties", write("p.csv", parties), "--add-parties")
    shares = ["30,20,,46"] * 12 + [",,50,46"] * 12 + [",,25,71"] * 6
    rows = [f"MT,{date(2023, 1, 4) + week * 7 * DAY},{figures}\n" for week, figures in enumerate(shares)]
    cli("import", "polls", write("polls.csv", "country,date,PL,Third,Together,PN\n" + "".join(rows)))
    series = "FROM analytics.estimates WHERE country = 'MT' AND model = 'support-polarization'"
    spring = "week BETWEEN '2023-02-01' AND '2023-06-01'"
    steps = sql(f"SELECT week, series_break, notable {series} AND abs(change) > 0.1 AND {spring}")
    assert steps == [(date(2023, 4, 24), True, False)]
    with service.engine.connect() as conn:
        assert not any(
            row["notable"] for row in change_between(conn, date(2023, 3, 6), date(2023, 5, 15), country="MT")
        )
        # A real swing still shows in a span that holds the new list.
        assert change_between(conn, date(2023, 3, 6), date(2023, 7, 31), country="MT")[0]["notable"]


def test_an_exported_snapshot_reproduces_in_another_database(cli, service, sql, new_database, monkeypatch):
    daily(service, LABOUR, 0, 8, comments=10)
    daily(service, NATIONALIST, 5000, 24, comments=40)
    cli("import", "polls", write_polls(date(2022, 4, 6), [55, 50, 45, 40]))
    cli("snapshot", "paper")
    assert "never changes" in cli("snapshot", "paper", status=2).err
    cli("export", "--snapshot", "paper", "--format", "datapackage", "--country", "MT", "--output", "package")

    monkeypatch.setenv("BAROMETER_DATABASE_URL", new_database())
    rows = {(row["model"], row["week"]): row for row in cli("reproduce", "package").rows if row["country"] == "MT"}
    polled = rows["support-ideology", "2022-05-02"]
    assert polled["frozen"] == polled["reproduced"] != polled["today"]
    assert rows["I1-refit-yearly", "2022-05-23"]["reproduced"] != ""

    file = Path("package/paper.snapshot.json")
    assert json.loads(file.read_bytes())["support_parameters"] == asdict(FITTED)
    table = Path("package/snapshot_estimates.csv")
    table.write_text(table.read_text().replace(f"ideology,{polled['frozen']},", "ideology,9.9,"))
    assert [row["frozen"] for row in cli("reproduce", "package", status=1).rows if row["agrees"] == "false"] == ["9.9"]
    file.write_bytes(file.read_bytes()[:1000])
    assert "not a whole snapshot" in cli("reproduce", "package", status=2).err
    shutil.rmtree("package")
    assert "no snapshot package" in cli("reproduce", "package", status=2).err
