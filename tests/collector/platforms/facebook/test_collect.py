"""Real Chromium against the stand-in."""

import pytest

from collector.platforms.facebook import layout
from collector.simulator import markup
from collector.simulator.world import SimulatedPage
from collector.visiting.attempt import Paused
from collector.visiting.round import collect_round
from tests.samples import DAY, HOUR, LABOUR, NATIONALIST, NOW, page_of, post, simulate, store

GAPS = "SELECT reason, starts_at, ends_at FROM analytics.coverage WHERE NOT complete"


def collect(visitor, service, handle=LABOUR):
    [result] = collect_round(visitor, [page_of(service, handle)])
    return result


def routes(result):
    return [(fetch.batch.route, fetch.batch.outcome) for fetch in result.visit]


def test_a_first_visit_scrolls_past_the_dialogs_and_uses_the_plugin(cli, site, service, sql):
    _, twin = simulate(site, service, hours_ago=range(8, 0, -1))
    [row] = cli("collect", "--page", LABOUR).rows
    assert (row["outcome"], row["posts_new"]) == ("ok", "5")
    assert sql("SELECT post_id, text FROM analytics.posts ORDER BY published_at") == [
        (p.post_id, p.text) for p in twin.posts[3:]
    ]
    assert sql(
        "SELECT route, followers, followers_exact, page_likes, talking_about FROM analytics.page_readings ORDER BY 1"
    ) == [("page", 25_000, False, 22_860, 508), ("plugin", 25_400, True, None, None)]
    assert not [path for path in site.requests if path.startswith("/static/")]
    assert cli("pages", "--status", "verified").rows[0]["found_name"] == "Partit Laburista"


def test_a_post_settles_at_48_hours_and_is_then_left_alone(visitor, site, service, sql, clock):
    _, twin = simulate(site, service, hours_ago=[2, 1])
    collect(visitor, service)
    clock.advance(hours=45.9)
    assert collect(visitor, service).reads == []
    assert sql("SELECT bool_or(settled) FROM analytics.posts") == [(False,)]
    clock.advance(hours=0.2)
    assert len(collect(visitor, service).reads) == 1
    [(reactions, age)] = sql("SELECT reactions, read_age_hours FROM analytics.posts WHERE settled")
    assert 48 <= age < 48.3
    assert reactions == twin.posts[0].counts(twin.posts[0].published_at + age * HOUR)["reactions"]
    assert collect(visitor, service).reads == []


def test_a_quiet_page_costs_one_load(visitor, site, service, clock):
    simulate(site, service)
    collect(visitor, service)
    clock.advance(hours=1)
    site.requests.clear()
    collect(visitor, service)
    assert site.requests == [f"/{LABOUR}"]


def test_a_burst_leaves_a_gap_that_a_deeper_visit_closes(visitor, site, service, sql, clock):
    _, twin = simulate(site, service)
    collect(visitor, service)
    burst = twin.publish(NOW + hours * HOUR for hours in range(1, 8))
    clock.advance(hours=8)
    collect(visitor, service)
    [(reason, start, end)] = sql(GAPS)
    assert reason == "overflow" and start < burst[0].published_at < burst[1].published_at < end
    site.feed_depth = 10
    clock.advance(hours=1)
    collect(visitor, service)
    assert (sql(GAPS), sql("SELECT count(*) FROM analytics.posts")) == ([], [(10,)])


@pytest.mark.parametrize(("away_before", "away_after"), [(72, 1), (8, 72)])
def test_a_gap_is_tried_again_however_long_we_were_away(visitor, site, service, sql, clock, away_before, away_after):
    _, twin = simulate(site, service)
    collect(visitor, service)
    twin.publish(NOW + hours * HOUR for hours in range(1, 8))
    clock.advance(hours=away_before)
    collect(visitor, service)
    assert len(sql(GAPS)) == 1
    site.feed_depth = 10
    clock.advance(hours=away_after)
    collect(visitor, service)
    assert (sql(GAPS), sql("SELECT count(*) FROM analytics.posts")) == ([], [(10,)])


def test_a_gap_that_two_days_of_visits_did_not_close_costs_no_more(visitor, site, service, sql, clock):
    _, twin = simulate(site, service)
    collect(visitor, service)
    twin.publish(NOW + hours * HOUR for hours in range(1, 8))
    for hours in (8, 25, 25):
        clock.advance(hours=hours)
        collect(visitor, service)
    clock.advance(hours=8)
    site.requests.clear()
    visitor.visit(page_of(service, LABOUR).page_id)
    assert (len(sql(GAPS)), site.requests) == (1, [f"/{LABOUR}"])


@pytest.mark.parametrize("limited_visits", [1, 2, 3])
def test_visits_that_a_rate_limit_cut_short_use_up_no_retries(direct, site, service, sql, clock, limited_visits):
    page_id, twin = simulate(site, service)
    site.feed_depth = site.plugin_depth = 40
    collect(direct, service)
    for _ in range(limited_visits):
        twin.publish(clock.now() + hours * HOUR for hours in range(10, 60, 10))
        clock.advance(hours=60)
        site.scroll_faults = ["429"]
        assert direct.visit(page_id)[0].batch.outcome == "rate_limited"
    clock.advance(hours=25)
    collect(direct, service)
    assert (sql("SELECT count(*) FROM analytics.posts"), sql(GAPS)) == ([(len(twin.posts),)], [])


def test_an_unresolved_sighting_leaves_a_gap(visitor, site, service, sql):
    page_id, twin = simulate(site, service, hours_ago=[5, 4, 3, 2, 1])
    site.feed_depth = 1
    visitor.visit(page_id)
    twin.posts[2].deleted = True
    collect(visitor, service)
    assert [gap[:2] for gap in sql(GAPS)] == [("unresolved_sighting", twin.posts[2].published_at)]


def test_two_posts_of_one_second_are_both_found(visitor, site, service, sql):
    simulate(site, service, hours_ago=[4, 3, 3, 2, 1])
    collect(visitor, service)
    assert (sql("SELECT count(*) FROM analytics.posts"), sql(GAPS)) == ([(5,)], [])


def test_a_post_that_the_plugin_shows_under_two_links_counts_once(visitor, site, service, sql, monkeypatch):
    """It could be two posts of one second, so both links are read."""
    _, twin = simulate(site, service, hours_ago=[5, 4, 3, 2, 1])
    repeated = twin.posts[1]
    entry = markup.plugin_entry

    def with_repeat(page, post, now, *more):
        return entry(page, post, now, *more) + (entry(page, post, now + DAY, *more) if post is repeated else "")

    monkeypatch.setattr(markup, "plugin_entry", with_repeat)
    collect(visitor, service)
    assert sql("SELECT count(*) FROM core.sightings WHERE post_id = %(id)s", id=repeated.post_id) == [(2,)]
    assert (sql("SELECT count(*) FROM analytics.posts"), sql(GAPS)) == ([(5,)], [])
    service.run_etl()
    assert sql("SELECT sum(posts), sum(missed) FROM results.party_weeks") == [(5, 0)]


@pytest.mark.parametrize("failure", ["login_wall", "blocked", "rate_limited", "unavailable", "unknown_layout"])
def test_a_failure_is_recorded_and_nothing_is_stored_as_zero(visitor, site, service, sql, failure):
    _, twin = simulate(site, service)
    twin.failure = failure
    assert collect(visitor, service).problem.batch.outcome == failure
    assert "/plugins/page.php" not in site.requests
    assert (
        sql("SELECT 1 FROM core.readings UNION SELECT 1 FROM core.intervals UNION SELECT 1 FROM core.page_readings")
        == []
    )


@pytest.mark.parametrize("fault", ["500", "cut", "hang"])
def test_a_transient_fault_is_retried(visitor, site, service, sql, fault):
    simulate(site, service)
    site.faults = [fault]
    assert collect(visitor, service).problem is None
    assert sql("SELECT count(*) FROM analytics.posts") == [(3,)]


def test_a_broken_page_does_not_stop_the_others(cli, site, service):
    simulate(site, service)[1].failure = "blocked"
    simulate(site, service, NATIONALIST)
    outcomes = {row["page"]: row["outcome"] for row in cli("collect", "--country", "mt", status=1).rows}
    assert outcomes == {LABOUR: "blocked", NATIONALIST: "ok", "partitdemokratiku": "unavailable"}


def test_a_rate_limit_stops_everything(visitor, site, service):
    simulate(site, service)[1].failure = "429"
    collect(visitor, service)
    with pytest.raises(Paused, match="rate limit"):
        collect(visitor, service, NATIONALIST)
    assert site.requests == [f"/{LABOUR}"]


def test_a_conflicting_page_counts_only_once_accepted(cli, visitor, site, service, sql):
    _, twin = simulate(site, service)
    twin.classic_id = "4242"
    assert routes(collect(visitor, service)) == [("page", "conflict")]
    assert sql("SELECT count(*) FROM core.posts") == [(0,)]
    assert "4242" in cli("pages", "--status", "conflict").rows[0]["note"]
    cli("pages", "accept", LABOUR)
    assert sql("SELECT count(*) FROM analytics.posts") == [(3,)]
    assert collect(visitor, service).problem is None


def test_a_handle_alone_needs_the_name_to_agree(visitor, site, service):
    _, twin = simulate(site, service, "partitdemokratiku")
    twin.name = "Cheap Sunglasses"
    assert "unlike the party's" in collect(visitor, service, "partitdemokratiku").problem.batch.detail


def test_a_verified_page_is_followed_when_a_stranger_takes_its_handle(visitor, site, service, sql):
    _, twin = simulate(site, service)
    collect(visitor, service)
    twin.handle, twin.name = "labour.mt", "Labour"
    site.pages.append(SimulatedPage(LABOUR, "Cheap Sunglasses", "1234567", "7654321"))
    site.pages[-1].publish([NOW - HOUR])
    assert routes(collect(visitor, service)) == [("page", "conflict"), ("page", "ok")]
    assert page_of(service, "labour.mt").status == "verified"
    assert {"moved", "renamed"} & {event for (event,) in sql("SELECT event FROM core.page_events")}
    assert sql("SELECT count(*) FROM core.posts") == [(3,)]


def test_a_deleted_post_is_recorded_and_still_counts(visitor, site, service, sql, clock):
    _, twin = simulate(site, service)
    collect(visitor, service)
    twin.posts[0].deleted = True
    clock.advance(hours=19)
    collect(visitor, service)
    assert sql("SELECT post_id, settled FROM analytics.posts WHERE deleted_at IS NOT NULL") == [
        (twin.posts[0].post_id, False)
    ]


def test_reparse_repairs_history(cli, visitor, site, service, sql, monkeypatch):
    _, twin = simulate(site, service, hours_ago=[70, 60, 50])
    with monkeypatch.context() as bug:
        bug.setitem(layout.STORY_FIELDS, "comments", layout.STORY_FIELDS["shares"])
        collect(visitor, service)
    query = "SELECT comments FROM analytics.posts ORDER BY published_at"
    true = [(p.counts(NOW)["comments"],) for p in twin.posts]
    assert sql(query) != true
    assert cli("reparse").rows == [{"fetches": "2", "changed": "1"}]
    assert sql(query) == true
    assert sql("SELECT count(*) FROM analytics.readings") == [(3,)]
    assert cli("reparse").rows[0]["changed"] == "0"


def test_simulated_data_stays_out_of_a_real_database(cli, site, service, sql):
    store(service, NATIONALIST, [post(1, NOW)])
    simulate(site, service)
    assert "holds real data" in cli("collect", "--page", LABOUR, status=2).err
    assert sql("SELECT count(*) FROM core.posts") == [(1,)]


def test_no_network_is_one_line(cli, service):
    assert cli("collect", "--country", "DE", status=1).err.startswith("Facebook cannot be reached")


def test_no_browser_is_one_line(cli, service, monkeypatch):
    monkeypatch.setenv("BAROMETER_BROWSER", "/nowhere/chromium")
    [line] = cli("collect", "--page", LABOUR, status=1).err.splitlines()
    assert "BAROMETER_BROWSER" in line


def test_a_post_of_a_page_that_was_never_visited_can_be_read(visitor, site, service):
    _, twin = simulate(site, service)
    assert visitor.read_post(page_of(service, LABOUR), twin.posts[0].post_id).posts == 1


def test_accepting_a_successor_page_keeps_the_past(cli, visitor, site, service, sql):
    _, twin = simulate(site, service)
    collect(visitor, service)
    twin.classic_id, twin.profile_id = "4242", "4343"
    assert collect(visitor, service).problem
    cli("pages", "accept", LABOUR)
    assert cli("reparse").rows[0]["changed"] == "0"
    assert sql("SELECT count(*) FROM analytics.posts") == [(3,)]
