"""Which time a feed on Bluesky or Mastodon proves to be complete."""

import json

from collector.simulator.server import Reply
from collector.visiting.evidence import unpack
from tests.collector.platforms.open_api.samples import both, error
from tests.samples import DAY, HOUR, NOW, follow

COVERED_UNTIL = "SELECT max(ends_at) FROM analytics.coverage WHERE complete"


@both
def test_a_backfill_resumes_after_a_failure(cli, sql, open_site, platform):
    open_site.page_size = 5
    follow(cli, open_site, platform, hours_ago=range(24, 24 * 20, 24), appeal=1)
    open_site.faults = [None, None, None, *[error(503)] * 3]
    command = "backfill", "--platform", platform, "--since", (NOW - 30 * DAY).date()
    assert cli(*command, status=1).rows[0]["stopped_because"] == "failed: HTTP 503"
    [row] = cli(*command).rows
    assert (row["posts_new"], row["covered"]) == ("9", "1.0")
    assert sql("SELECT count(*) FROM analytics.posts") == [(19,)]


@both
def test_a_failed_page_leaves_a_gap_that_the_next_visit_closes(cli, sql, open_site, clock, platform):
    open_site.page_size = 3
    twin = follow(cli, open_site, platform, hours_ago=[1], appeal=1)
    cli("collect", "--platform", platform)
    twin.publish(clock.now() + n * HOUR for n in range(1, 9))
    clock.advance(hours=10)
    open_site.faults = [None, *[error(500)] * 3]
    cli("collect", "--platform", platform, status=1)
    assert sql("SELECT count(*) FROM analytics.coverage WHERE NOT complete") == [(1,)]
    cli("collect", "--platform", platform)
    assert sql("SELECT complete, (SELECT count(*) FROM analytics.posts) FROM analytics.coverage") == [(True, 9)]


def test_blueskys_reposts_pins_and_odd_cursors(cli, sql, open_site):
    def item(name, created, did="did:plc:me", **more):
        record = {"createdAt": f"2026-{created}T00:00:00Z", "text": name}
        own = {"uri": f"at://{did}/app.bsky.feed.post/{name}", "author": {"did": did}, "record": record}
        return {"post": own | {"indexedAt": "2026-08-12T00:00:00Z"}, **more}

    repost = {"$type": "app.bsky.feed.defs#reasonRepost", "indexedAt": "2026-08-11T00:00:00Z"}
    pages = [
        {"profiles": [{"did": "did:plc:me", "handle": "pl.example"}]},
        {
            "feed": [
                item("pin", "01-01", reason={"$type": "app.bsky.feed.defs#reasonPin"}),
                item("ahead", "12-31"),
                item("next", "08-12"),
            ],
            "cursor": "a",
        },
        {"feed": [], "cursor": "b"},
        {"feed": [item("secret", "02-01", "did:plc:other", reason=repost), item("last", "08-10")], "cursor": "b"},
    ]
    follow(cli, open_site, "bluesky")
    open_site.faults = [Reply([json.dumps(page)]) for page in pages]
    cli("collect", "--platform", "bluesky")
    found = sql("SELECT text, published_at::date::text, reactions FROM analytics.posts ORDER BY 1")
    assert found == [
        ("ahead", "2026-08-12", None),
        ("last", "2026-08-10", None),
        ("next", "2026-08-12", None),
        ("pin", "2026-01-01", None),
    ]
    assert sql("SELECT starts_at::date::text FROM analytics.coverage") == [("2026-08-11",)]
    assert "secret" not in str([unpack(bytes(body)) for (body,) in sql("SELECT body FROM core.evidence")])


@both
def test_a_frozen_feed_is_told_from_a_quiet_one_by_the_profiles_count(cli, sql, open_site, clock, platform):
    def collect_after(days):
        clock.advance(hours=24 * days)
        return cli("collect", "--platform", platform).rows[0]["detail"]

    twin = follow(cli, open_site, platform, appeal=1)
    collect_after(0)
    assert collect_after(20) == ""
    assert sql(COVERED_UNTIL)[0][0] >= NOW + 20 * DAY

    frozen = twin.feed(clock.now())
    open_site.arrange = lambda feed: frozen
    twin.publish([clock.now() + DAY, clock.now() + 2 * DAY], appeal=1)
    assert "does not show" in collect_after(10)
    assert sql(COVERED_UNTIL)[0][0] < NOW
    open_site.arrange = list
    collect_after(1)
    assert sql("SELECT complete, (SELECT count(*) FROM analytics.posts) FROM analytics.coverage") == [(True, 5)]
    assert cli("reparse").rows[0]["changed"] == "0"


@both
def test_an_old_post_at_the_top_or_the_end_of_a_part_does_not_end_a_backfill(cli, sql, open_site, platform):
    open_site.page_size = 6
    follow(cli, open_site, platform, hours_ago=[*range(12, 24 * 34, 24), 24 * 400, 24 * 410], appeal=1)
    open_site.arrange = lambda feed: [feed[-1], *feed[:4], feed[-2], *feed[4:-2]]
    [row] = cli("backfill", "--platform", platform, "--since", (NOW - 60 * DAY).date()).rows
    assert (row["posts_new"], row["covered"]) == ("36", "1.0")


def test_a_bluesky_cursor_that_vanishes_covers_only_what_was_seen(cli, sql, open_site):
    open_site.page_size = 5
    twin = follow(cli, open_site, "bluesky", hours_ago=range(24, 24 * 21, 24), appeal=1)
    twin.posts[-1].kind = "photo"
    open_site.arrange = lambda feed: feed[:10]
    command = "backfill", "--platform", "bluesky", "--since", (NOW - 30 * DAY).date()
    assert "ends after 10 of the profile's 20 posts" in cli(*command, status=1).rows[0]["stopped_because"]
    assert sql("SELECT starts_at > %(lost)s FROM analytics.coverage", lost=twin.posts[9].published_at) == [(True,)]
    assert sql("SELECT kind FROM analytics.posts ORDER BY published_at DESC LIMIT 1") == [("photo",)]
    open_site.arrange = list
    assert cli(*command).rows[0]["covered"] == "1.0"


def test_a_feed_that_breaks_off_among_posts_newer_than_the_profiles_count_leaves_a_gap(cli, sql, open_site, clock):
    twin = follow(cli, open_site, "bluesky", hours_ago=[30, 20, 10], appeal=1)
    cli("collect", "--platform", "bluesky")
    twin.publish(NOW + hours * HOUR for hours in range(1, 11))
    clock.advance(hours=11)
    open_site.arrange = lambda feed: feed[:5]
    cli("collect", "--platform", "bluesky")
    assert sql("SELECT complete FROM analytics.coverage ORDER BY starts_at") == [(True,), (False,), (True,)]
    open_site.arrange = list
    assert cli("collect", "--platform", "bluesky").rows[0]["posts_new"] == "5"
    assert sql("SELECT complete FROM analytics.coverage") == [(True,)]


def test_a_moved_mastodon_account_keeps_its_past_and_is_not_silent(cli, sql, open_site, clock):
    twin = follow(cli, open_site, "mastodon", hours_ago=[24 * 20, 24 * 19, 30, 20, 10], appeal=1)
    twin.posts[-1].kind = "share"
    open_site.page_size = 3
    cli("collect", "--platform", "mastodon")
    newest = "SELECT kind, text FROM analytics.posts ORDER BY published_at DESC LIMIT 1"
    assert sql(newest) == [("quote", twin.posts[-1].text)]

    open_site.moved["pl"] = "pl@elsewhere.example"
    clock.advance(hours=24 * 10)
    [row] = cli("collect", "--platform", "mastodon", status=1).rows
    assert row["outcome"] == "unavailable"
    assert "pages replace pl@server.example pl@elsewhere.example" in row["detail"]
    cli("backfill", "--platform", "mastodon", "--since", (NOW - 30 * DAY).date(), status=1)
    assert sql(COVERED_UNTIL) == [(twin.posts[-1].published_at + HOUR / 3600,)]
    assert sql("SELECT count(*), bool_and(settled), count(deleted_at) FROM analytics.posts") == [(5, True, 0)]
