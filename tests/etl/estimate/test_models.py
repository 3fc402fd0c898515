"""The anchored and Facebook-only models, their guards, and a user's own."""

import json
from datetime import date

import pytest

from etl.estimate.registry import add_model, builtin_models, find_model
from tests.samples import DAY, LABOUR, MONDAY, NATIONALIST, NOW, daily, write

HEADLINE = "FROM analytics.estimates WHERE headline AND country = 'MT'"
ANCHORED = "FROM analytics.estimates WHERE model LIKE 'anchored%' AND country = 'MT'"
YEAR = (MONDAY - 350 * DAY, MONDAY)


def test_an_old_ballot_is_called_stale(cli, sql):
    assert sql(
        "SELECT DISTINCT country, ballot_stale FROM analytics.estimates WHERE country IN ('DE', 'HU') "
        "AND week = '2026-08-10' ORDER BY 1"
    ) == [("DE", False), ("HU", True)]
    assert "HU (2022-04-03)" in cli("status", status=1).err


def test_an_anchored_estimate_is_the_sum_of_its_parts_and_restarts_at_a_ballot(service, sql):
    daily(service, LABOUR, 0, 24, comments=10, covers=YEAR)
    daily(service, NATIONALIST, 10**5, 24, comments=40, covers=YEAR)
    for number, handle in enumerate(
        ["volkspartei", "sozialdemokratie", "fpoe", "diegruenen.at", "neosdasneueoesterreich"]
    ):
        daily(service, handle, (number + 2) * 10**5, 96, comments=10 + number, covers=YEAR)
    service.run_etl()
    assert sql("SELECT count(DISTINCT target) FROM analytics.estimates WHERE basis = 'blended'") == [(2,)]
    rows = sql(
        """SELECT value, ballot_part, facebook_part, (SELECT sum(move) FROM analytics.estimate_parties p
                   WHERE (p.country, p.week, p.model) = (estimates.country, estimates.week, estimates.model))
            FROM analytics.estimates WHERE basis = 'blended'"""
    )
    assert len(rows) > 25
    for value, ballots, facebook, moves in rows:
        assert (value, facebook) == pytest.approx((ballots + facebook, moves), abs=1e-5) and facebook != 0
    assert sql(f"SELECT bool_and(facebook_part > 0) {ANCHORED} AND basis = 'blended' AND target = 'ideology'") == [
        (True,)
    ]
    assert sql(f"SELECT DISTINCT anchor_date, ewma = value, series_break {ANCHORED} AND week = '2022-03-21'") == [
        (date(2022, 3, 26), True, True)
    ]
    assert sql(f"SELECT DISTINCT basis, facebook_part {ANCHORED} AND week = '2021-06-07'") == [("ballots", 0)]
    # Other countries' ballots and the drift of positions are no breaks. Malta's ballot and a change of basis are.
    breaks = sql(f"SELECT week, basis {ANCHORED} AND series_break AND target = 'ideology' AND week < '2022-06-01'")
    assert [basis for _, basis in breaks] == ["blended", "blended"]
    # The week after the last coverage still has nearly all of its window.
    assert sql(f"SELECT DISTINCT basis {ANCHORED} AND week = '2022-05-09'") == [("blended",)]


def test_a_fringe_page_does_not_move_an_estimate_and_a_new_page_is_a_break(cli, service, sql):
    """Its 30 posts draw a hundred times the comments of the two large parties."""
    daily(service, LABOUR, 0, 24, comments=10, covers=YEAR)
    daily(service, NATIONALIST, 10**5, 24, comments=40, covers=YEAR)
    service.run_etl()
    query = "SELECT value FROM analytics.estimates WHERE country = 'MT' AND week = '2022-04-18' AND target = 'ideology'"
    before = sql(query + " ORDER BY model")
    cli("import", "parties", write("p.csv", "country,name,left_right,facebook\nMT,Fringe,10,fringe.page\n"))
    daily(service, "fringe.page", 2 * 10**5, 280, comments=4000, covers=YEAR)
    service.run_etl()
    moves = [abs(new - old) for (new,), (old,) in zip(sql(query + " ORDER BY model"), before, strict=True)]
    assert len(moves) == 3 and 0 < max(moves) < 0.02

    cli("pages", "replace", LABOUR, "labour.new", "--since", "2022-04-20")
    daily(service, "labour.new", 3 * 10**5, 24, comments=10, covers=(MONDAY - 12 * DAY, MONDAY))
    service.run_etl()
    assert sql("SELECT series FROM analytics.breaks WHERE cause = 'its own pages' AND week = '2022-04-18'") == [("PL",)]
    assert sql(f"SELECT DISTINCT series_break {ANCHORED} AND week = '2022-04-18'") == [(True,)]


def test_votes_without_a_position_widen_the_interval_or_withhold_the_estimate(cli, sql):
    header = "country,date,type,party,vote_share\n"
    rows = "MT,2026-07-01,parliament,Newcomer,44.6\nMT,2026-07-01,parliament,PL,30\nMT,2026-07-01,parliament,PN,25\n"
    rows += "LU,2026-07-01,parliament,Landslide,60\nLU,2026-07-01,parliament,CSV,40\n"
    cli("import", "elections", write("e.csv", header + rows), "--add-parties")
    query = """SELECT value, high - low, unplaced_parties, coalesce(reason, fallback_reason) FROM analytics.estimates
               WHERE country = %(country)s AND week = '2026-08-10' AND target = 'ideology'"""
    widened = sql(query, country="MT")
    assert len(widened) == 2
    for _, width, names, reason in widened:
        assert width > 3 and names == "Newcomer" and "has no position (Newcomer)" in reason
    assert [(value, "Landslide" in reason) for value, _, _, reason in sql(query, country="LU")] == [(None, True)] * 2


def test_a_users_model_runs_and_its_old_versions_stay_traceable(cli, service, sql, clock):
    daily(service, LABOUR, 0, 8, comments=10)
    daily(service, NATIONALIST, 5000, 24, comments=40)
    mine = {
        "name": "mine",
        "target": "ideology",
        "window_days": 15,
        "rmse": 0.3,
        "margin": 0.5,
        "provenance": "Made up.",
    }
    for intercept in (1, 2):
        clock.advance(days=1)
        cli(
            "models",
            "add",
            write(
                "m.json", json.dumps(mine | {"intercept": intercept, "terms": [{"feature": "posts", "coefficient": 0}]})
            ),
        )
        cli("models", "activate", "mine", "--headline")
    assert sql(f"SELECT DISTINCT model, value, low {HEADLINE} AND target = 'ideology' AND value > 0") == [
        ("mine", 2, 1.5)
    ]
    assert sql(
        """SELECT DISTINCT value, definition -> 'intercept' FROM analytics.estimate_history h
           JOIN analytics.models m ON (m.model, m.version) = (h.model, h.model_version) WHERE h.model = 'mine'"""
    ) == [(1, 1)]
    cli("models", "deactivate", "mine")
    assert sql(f"SELECT DISTINCT model {HEADLINE} AND target = 'ideology'") == [("support-ideology",)]
    assert "terms: Field required" in cli("models", "add", write("m.json", json.dumps(mine)), status=2).err

    # Release 0.2.0 stored its models without the version of the positions.
    sql("UPDATE core.models SET definition = definition - 'positions_version'")
    cli("models", "activate", "mine")
    listed = cli("models")
    assert "mine was fitted on an earlier version" in listed.err
    assert {row["model"] for row in listed.rows if row["old_positions"] == "true"} == {"mine"}
    assert sql(
        "SELECT DISTINCT calibrated, low, fallback_reason FROM analytics.estimates WHERE model = 'mine' AND value > 0"
    ) == [(False, None, "the model was fitted on earlier positions; fit it again")]
    quoted = sql('SELECT model, rmse FROM analytics.accuracy WHERE quoted ORDER BY model COLLATE "C"')
    assert quoted == sorted((row["model"], float(row["rmse"])) for row in listed.rows if row["builtin"] == "true")


def test_a_model_keeps_its_version_when_it_is_stored(service):
    builtin = next(model for model in builtin_models("extended") if len(model.ballots or {}) > 1)
    ballots = dict(reversed(builtin.ballots.items()))
    mine = builtin.changed(name="mine", ballots=ballots, scores={"longer": {"bb": 1, "a": 2}, "short": {}})
    with service.engine.begin() as conn:
        add_model(conn, mine, NOW)
        assert find_model(conn, "extended", f"mine@{mine.version}").model == mine
