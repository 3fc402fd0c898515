"""Posts, hashtags and reposters from Bluesky and Mastodon, and keeping private accounts private."""

from collector.visiting.evidence import unpack
from tests.collector.platforms.open_api.samples import both
from tests.samples import DAY, HOUR, LABOUR, NOW, follow, post, store


@both
def test_posts_are_found_reread_and_their_reposters_hashed(cli, sql, open_site, clock, platform):
    open_site.page_size = 7
    twin = follow(cli, open_site, platform, hours_ago=range(2, 40, 4))
    [row] = cli("collect", "--platform", platform).rows
    assert (row["outcome"], row["posts_new"]) == ("ok", "10")
    assert sql("SELECT count(*) FROM analytics.posts WHERE settled") == [(0,)]
    clock.advance(hours=47)
    cli("collect", "--platform", platform)
    stored = sql("SELECT reactions, comments, shares FROM analytics.posts WHERE settled ORDER BY published_at")
    expected = [own.counts(clock.now()) for own in twin.posts]
    assert stored == [(counts["reactions"], counts["comments"], counts["shares"]) for counts in expected]
    assert sql("SELECT count(*) FROM core.reposts") == [(sum(counts["shares"] for counts in expected),)]
    assert sql("SELECT complete FROM analytics.coverage") == [(True,)]
    readings = sql("SELECT count(*) FROM core.readings")
    open_site.requests.clear()
    cli("collect", "--platform", platform)
    assert len(open_site.requests) == 1 and sql("SELECT count(*) FROM core.readings") == readings
    assert cli("reparse").rows[0]["changed"] == "0"
    assert "person" not in str([unpack(bytes(body)) for (body,) in sql("SELECT body FROM core.evidence")])


def test_platforms_are_never_mixed(cli, sql, service, open_site):
    sql("INSERT INTO core.state (key, value) VALUES ('simulated', 'true')")
    week = NOW.replace(hour=0) - 9 * DAY
    store(service, LABOUR, [post(1, week + HOUR, reactions=7)], covers=(week, NOW))
    cli("etl")
    estimates = sql("SELECT country, week, model, value, reason FROM analytics.estimates ORDER BY 1, 2, 3")
    for party in ("PL", "PN"):
        follow(cli, open_site, "bluesky", party, hours_ago=range(24 * 3, 24 * 60, 24), appeal=4)
    cli("backfill", "--platform", "bluesky", "--since", "2026-06-01")
    cli("etl")
    counted = "SELECT platform, posts FROM analytics.{} WHERE week = '2026-08-03' {} ORDER BY 1"
    assert sql(counted.format("party_weeks", "AND party = 'PL'")) == [("bluesky", 7), ("facebook", 1)]
    assert sql(counted.format("country_weeks", "")) == [("bluesky", 14), ("facebook", 1)]
    assert sql("SELECT country, week, model, value, reason FROM analytics.estimates ORDER BY 1, 2, 3") == estimates
    rows = cli("features", "--country", "MT", "--end", "2026-08-10", "--platform", "bluesky").rows
    assert [(row["party"], row["posts"]) for row in rows] == [("PL", "7"), ("PN", "7")]
    assert cli("pages", "--country", "MT", "--platform", "facebook").rows[1]["handle"] == LABOUR


def test_a_hashtag_is_read_forwards_without_a_gap_or_a_name(cli, sql, open_site, clock):
    open_site.page_size = 4
    twin = follow(cli, open_site, "mastodon", hours_ago=[3], appeal=30)
    cli("pages", "disable", "pl@server.example")
    cli("network", "follow", "#Election@server.example")
    cli("collect", "--platform", "mastodon")
    twin.publish((clock.now() + n * HOUR for n in range(1, 12)), 30)[0].text = "Hello @alice@home.example!"
    clock.advance(hours=60)
    assert cli("collect", "--platform", "mastodon").rows[0]["posts_read"] == "12"
    assert sql("SELECT posts, outcome FROM analytics.hashtags") == [(12, "ok")]
    assert sql("SELECT text FROM core.tag_posts WHERE has_mention") == [("Hello @user!",)]
    assert sql("SELECT count(*) FROM core.reposts") == [(sum(p.counts(clock.now())["shares"] for p in twin.posts),)]
    [candidate] = cli("network", "candidates").rows
    assert candidate["account"].startswith("account-") and candidate["example"].startswith("https://server.example/")


def test_another_key_is_refused_and_loses_no_post(cli, sql, open_site, clock, tmp_path):
    twin = follow(cli, open_site, "bluesky", hours_ago=[50])
    cli("collect", "--platform", "bluesky")
    key = tmp_path / "home" / "hash.key"
    assert key.stat().st_mode & 0o777 == 0o600
    assert key.read_text() not in str(sql("SELECT * FROM core.state"))
    key.unlink()
    twin.publish([clock.now()])
    clock.advance(hours=50)
    assert "is not the key" in cli("collect", "--platform", "bluesky", status=2).err
    assert sql("SELECT count(*) FROM analytics.posts WHERE settled") == [(2,)]
    assert "is not the key" in cli("worker", status=2).err
    cli("forget-people", "--yes")
    cli("collect", "--platform", "bluesky")
    assert sql("SELECT count(DISTINCT post_id) FROM core.reposts") == [(2,)]
