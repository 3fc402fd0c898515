"""Replies that were recorded from the real Bluesky and Mastodon."""

import json
from urllib.parse import parse_qsl, urlsplit

from collector.simulator.server import Reply
from tests.samples import follow, write


def replay(folder, routes):
    """Answers with the recorded reply that has the same cursor, and else with the end of the list."""

    def answer(target, *_):
        url = urlsplit(target)
        asked = dict(parse_qsl(url.query))
        name = next(file for end, file in routes.items() if url.path.endswith(end))
        for recorded in json.loads((folder / f"{name}.json").read_text()):
            own = dict(parse_qsl(urlsplit(recorded["url"]).query))
            if all(own.get(key) == asked.get(key) for key in ("cursor", "max_id", "min_id")):
                return Reply([json.dumps(recorded["body"])], recorded["status"], recorded["headers"])
        return Reply(['{"feed": []}' if "xrpc" in target else "[]"])

    return answer


def test_the_recorded_bluesky_replies(cli, sql, open_site, shared):
    follow(cli, open_site, "bluesky")
    methods = ("getProfiles", "getAuthorFeed", "getRepostedBy", "getPosts")
    open_site.answer = replay(shared / "platforms", {name: f"bluesky_{name}" for name in methods})
    # Only the first part of the feed was recorded, and the profile counts more posts.
    [row] = cli("backfill", "--platform", "bluesky", "--since", "2024-01-01", status=1).rows
    assert "the feed ends after 43 of the profile's" in row["stopped_because"]
    [feed] = json.loads((shared / "platforms" / "bluesky_getAuthorFeed.json").read_text())
    own = [item["post"] for item in feed["body"]["feed"] if "reason" not in item]
    expected = {(p["uri"], p["likeCount"], p["replyCount"], p["repostCount"]) for p in own}
    assert set(sql("SELECT post_id, reactions, comments, shares FROM analytics.posts")) == expected
    assert sql("SELECT count(*) FROM core.reposts") == [(sum(p["repostCount"] > 0 for p in own),)]


def test_the_recorded_mastodon_replies(cli, sql, open_site, shared):
    cli("import", "parties", write("accounts.csv", "country;name;Mastodon\nMT;PL;@Party@fosstodon.example\n"))
    routes = {
        "lookup": "account",
        "statuses": "account_statuses_paged",
        "_by": "reblogged_by",
        "rstats": "timeline_tag",
    }
    routes = routes | {"109302436954721982": "account"}
    open_site.answer = replay(shared / "platforms", {end: f"mastodon_{name}" for end, name in routes.items()})
    cli("backfill", "--platform", "mastodon", "--since", "2023-01-01")
    assert sql("SELECT count(*), max(text) FROM analytics.posts") == [(99, "A post.")]
    assert sql("SELECT followers FROM analytics.page_readings") == [(1036,)]
    assert sql("SELECT count(DISTINCT account) FROM core.reposts") == [(40,)]
    cli("network", "follow", "rstats@mastodon.example")
    cli("collect", "--platform", "mastodon")
    assert sql("SELECT posts FROM analytics.hashtags") == [(5,)]
