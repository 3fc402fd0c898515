"""Errors, rate limits and tokens on Bluesky and Mastodon."""

import pytest

from barometer.daemon.planner import plan
from barometer.service import Service
from collector.platforms.mastodon.platform import MastodonSettings
from collector.simulator.open_platforms import OpenSite
from collector.simulator.server import Reply
from tests.collector.platforms.open_api.samples import both, error
from tests.samples import HOUR, NOW, follow


@both
def test_a_rate_limit_is_waited_out_if_it_lifts_soon_and_else_pauses(cli, open_site, clock, platform):
    def limited(wait):
        reset = clock.now() + wait
        return error(429, **{"RateLimit-Reset": str(int(reset.timestamp())), "X-RateLimit-Reset": reset.isoformat()})

    follow(cli, open_site, platform)
    open_site.faults = [limited(HOUR / 20)]
    cli("collect", "--platform", platform)
    assert clock.now() >= NOW + HOUR / 20
    open_site.faults = [limited(2 * HOUR)]
    assert cli("collect", "--platform", platform, status=1).rows[0]["outcome"] == "rate_limited"
    open_site.requests.clear()
    assert "paused until 2026-08-12 14:03" in cli("collect", "--platform", platform, status=1).err
    assert open_site.requests == []
    assert {job.task for job in plan(Service())} == {"chore", "visit"}  # Facebook goes on


@pytest.mark.parametrize(
    ("platform", "reply", "outcome"),
    [
        ("bluesky", error(400, "AccountDeactivated"), "unavailable"),
        ("bluesky", error(400, "AccountTakedown"), "unavailable"),
        ("bluesky", error(400, "InvalidRequest"), "unavailable"),
        ("bluesky", Reply(['{"profiles": [{"did": "d", "labels": [{"val": "!no-unauthenticated"}]}]}']), "unavailable"),
        ("bluesky", Reply(["[" * 100_000]), "unknown_layout"),
        ("mastodon", error(401), "login_wall"),
        ("mastodon", error(403), "blocked"),
        ("mastodon", error(410), "unavailable"),
        ("mastodon", Reply(["<html>"]), "unknown_layout"),
    ],
)
def test_each_error_has_its_outcome_and_covers_nothing(cli, sql, open_site, platform, reply, outcome):
    follow(cli, open_site, platform)
    open_site.faults = [reply]
    assert cli("collect", "--platform", platform, status=1).rows[0]["outcome"] == outcome
    assert sql("SELECT count(*) FROM core.intervals") == [(0,)]


def test_the_default_pace_keeps_within_mastodons_paging_limit(clock):
    def refusals(seconds):
        site = OpenSite(clock)
        statuses = []
        for _ in range(1000):
            clock.sleep(seconds)
            statuses.append(site.answer("/api/v1/timelines/tag/a?min_id=1").status)
        return statuses.count(429)

    assert refusals(MastodonSettings().mastodon_seconds_per_request) == 0
    assert refusals(1.5) > 0


def test_a_token_goes_only_to_its_server(cli, open_site, monkeypatch):
    follow(cli, open_site, "mastodon")
    follow(cli, open_site, "bluesky")
    seen = set()
    answer = open_site.answer

    def note_and_answer(path, form, headers):
        seen.add((path[:5], headers.get("Authorization")))
        return answer(path)

    open_site.answer = note_and_answer
    monkeypatch.setenv("BAROMETER_MASTODON_TOKENS", "other.example=wrong, server.example=hunter2")
    cli("collect", "--platform", "mastodon", "--platform", "bluesky")
    assert seen == {("/api/", "Bearer hunter2"), ("/xrpc", None)}
