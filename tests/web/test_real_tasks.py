"""Whole tasks on the real British and German posts and polls, compared with SQL and with the files."""

import pytest

from tests.web.browsing import PHONE

HEADLINE = """SELECT value, low, high FROM estimates
              WHERE headline AND country = %(country)s AND target = %(target)s AND week = %(week)s"""


def test_what_changed_and_who_moved_it(real, browser):
    """Europe, then one country, then Back: the period stays, and each number is SQL's."""
    [(before, _, _)] = real.sql(HEADLINE, country="GB", target="ideology", week="2021-06-07")
    [(value, low, high)] = real.sql(HEADLINE, country="GB", target="ideology", week="2022-10-24")

    @browser.at(real)
    def steps(tab):
        page = tab.visit("/")
        page.get_by_label("From", exact=True).fill("2021-06-07")
        page.get_by_label("Until").fill("2022-10-30")
        tab.click("button", "Show")
        assert page.url.endswith("/?since=2021-06-07&until=2022-10-30")
        changed = tab.text(".changes li:has-text('United Kingdom'):has-text('to the left')")
        assert f"{before - value:.2f} points to the left" in changed and "more than noise" in changed
        assert f"{value:.2f} (90% interval {low:.2f} to {high:.2f}), from polls, data" in changed
        tab.point_at("map-ideology", -22, -13)  # Cologne, which is nearer to Luxembourg's centre than to Germany's
        assert tab.tooltip().startswith("Germany") and "90% interval" in tab.tooltip()
        england = tab.point_at("map-ideology", -80, 5)
        page.locator(".hovertext", has_text="United Kingdom").wait_for()
        tab.follow(lambda: page.mouse.click(*england))
        assert f"{value:.2f} 90% interval {low:.2f} to {high:.2f}" in tab.text("#ideology")
        bars = page.locator("[data-name=moves-ideology] .plot").evaluate("plot => plot.data[0].x")
        assert sum(bars) == pytest.approx(value - before, abs=0.006)
        tab.check_page()

        page.get_by_label("Until").fill("2023-01-01")
        page.get_by_label("Dimension").select_option("galtan")
        tab.click("button", "Show")
        galtan = (
            "SELECT ideology FROM dimension_weeks WHERE (country, dimension, week) = ('GB', 'galtan', '2022-12-26')"
        )
        assert f"{real.value(galtan):.2f} 90% interval" in tab.text("#ideology")
        tab.follow(page.go_back)
        assert page.get_by_label("Until").input_value() == "2022-10-30"
        assert page.get_by_label("Dimension").input_value() == ""


def test_labours_most_shared_post_of_june_2016_on_a_phone(real, browser):
    @browser.at(real, PHONE)
    def steps(tab):
        page = tab.visit("/leaderboards?country=GB&since=2016-06-01&until=2016-06-30")
        posts = """SELECT count(*) FROM posts WHERE party = 'Labour' AND country = 'GB'
                   AND published_at >= '2016-06-01' AND published_at < '2016-07-01'"""
        assert page.locator("tr:has-text('Labour') td").nth(1).inner_text() == str(real.value(posts))
        assert page.locator(".scroll.overflows").count() == 1
        tab.check_page()
        page.get_by_role("searchbox").fill("labour")
        tab.follow(page.locator(".suggestions a").first.click)
        assert "1 Jun 2016 to 30 Jun 2016" in tab.text(".period") and "United Kingdom" in tab.text(".lead")
        tab.check_page()
        tab.click("link", "shares")
        assert "18,159 shares" in tab.text(".posts li") and "without text" in tab.text(".posts li")
        tab.follow(page.locator(".posts a[href^='/post/']").first.click)
        assert "18,159" in tab.text("#post-readings")


def test_who_spoke_of_the_climate(real, browser):
    found = real.csv("/api/posts.csv?q=klima*&country=DE&order=shares")

    @browser.at(real)
    def steps(tab):
        page = tab.visit("/posts?country=DE")
        page.get_by_label("Search for").fill("klima*")
        page.get_by_label("Order").select_option("shares")
        tab.click("button", "Show")
        assert tab.text("#results h2") == f"{len(found)} posts"
        assert f"{int(found[0]['shares']):,} shares" in tab.text(".posts li")
        assert page.locator(".posts li:has(mark)").count() == 20
        assert all(marked.lower().lstrip("#").startswith("klima") for marked in page.locator("mark").all_inner_texts())
        with page.expect_download() as download:
            page.get_by_role("link", name="Download all as CSV").click()
        assert download.value.path().read_text() == real.get("/api/posts.csv?q=klima*&country=DE&order=shares").text
        tab.check_page()


def test_the_site_and_the_api_give_the_same_posts_and_queries_can_be_compared(real):
    rows = real.csv("/chart/matches.csv?q=klima*&q=europa&country=DE")
    for query in ("klima*", "europa"):
        listed = real.csv(f"/api/posts.csv?q={query}")
        assert sum(int(row["matches"]) for row in rows if row["series"] == query) == len(listed) > 50
        page = real.get(f"/posts?q={query}").text
        assert sorted(listed[:20], key=lambda row: page.index(f"/post/facebook/{row['post_id']}")) == listed[:20]
    assert real.figure("/embed/matches?q=klima*")["layout"]["shapes"]  # the file starts on a Sunday


def test_months_are_calendar_months_and_part_ones_are_marked(real):
    afd = real.party_id("alternativefuerde")
    rows = real.csv(f"/chart/compare.csv?party={afd}&measure=posts&by=month")
    assert [(row["month"], row["posts"], row["incomplete"]) for row in rows] == [
        ("2019-04-01", "8.0", "true"),
        ("2019-05-01", "71.0", "true"),
    ]
    rows = real.csv("/chart/share-of-posts.csv?country=GB&since=2016-06-01&until=2016-07-20")
    assert {(row["month"], row["part_month"]) for row in rows} == {("2016-06-01", "false"), ("2016-07-01", "true")}


def test_each_page_states_the_period_of_its_own_data(real):
    assert "to 29 Jan 2017" in real.text("/statistics?country=GB") and "2019" not in real.text("/statistics?country=GB")
    assert "to 26 May 2019" in real.text("/leaderboards?country=DE")
    parties = real.csv("/table/usual-weeks.csv?country=GB&until=2012-12-31")
    assert parties and {row["country"] for row in parties} == {"GB"}


def test_compare_shows_counted_and_gap_filled_totals_under_their_own_names(real):
    party_id = real.party_id("spd")
    for measure in ("reactions_total", "reactions_total_estimated"):
        shown = real.csv(f"/chart/compare.csv?party={party_id}&measure={measure}")
        stored = (
            f"SELECT {measure} FROM party_weeks WHERE party_id = {party_id} AND {measure} IS NOT NULL ORDER BY week"
        )
        assert [float(row[measure]) for row in shown] == pytest.approx([value for (value,) in real.sql(stored)])


def test_the_dots_are_the_polls(real):
    traces = real.figure("/embed/support?country=GB&since=2019-01-01&until=2019-03-31")["data"]
    [dots] = [trace for trace in traces if (trace["name"], trace["mode"]) == ("Labour", "markers")]
    polls = real.sql(
        """SELECT share FROM polls WHERE country = 'GB' AND party = 'Labour' AND used AND scope = 'national'
           AND fieldwork_end BETWEEN '2019-01-01' AND '2019-03-31'"""
    )
    assert len(polls) > 20 and sorted(dots["y"]) == sorted(round(share, 1) for (share,) in polls)


def test_no_number_claims_more_than_it_is(real):
    assert "Whole weeks, 20 Jun 2016 to 26 Jun 2016" in real.text(
        "/statistics?country=GB&since=2016-06-23&until=2016-06-24"
    )
    assert "came without a text" in real.text("/posts?q=brexit&country=GB")
    assert "We hold no posts at all" in real.text("/posts?q=klima&country=FR")
    assert [row["country"] for row in real.csv("/table/countries.csv?country=DE")] == ["DE"]

    period = "since=2021-09-27&until=2024-04-14"
    assert "within noise" not in real.text(f"/country/DE?{period}").partition("90% interval")[2].partition("Week of")[0]
    moves = real.csv(f"/chart/moves-ideology.csv?country=GB&{period}")
    support = sum(float(row["points"]) for row in moves if row["cause"] == "support")
    assert support < 0 and f"Of that, {support:+.2f} is from support" in real.text(f"/country/GB?{period}")

    traces = real.figure("/embed/support?country=DE&since=2021-09-13&until=2021-09-19")["data"]
    [union] = [trace["y"] for trace in traces if trace["name"] == "CDU/CSU together"]
    assert len(union) > 5 and all(19 < share < 27 for share in union)


def test_a_mean_names_its_weeks_and_a_joint_list_has_its_members_support(real):
    assert "Whole weeks, 29 Apr 2019 to 26 May 2019" in real.text(
        "/embed/attention?country=DE&since=2019-01-01&until=2022-03-31"
    )
    assert "Posts of the kind photo in Germany" in real.text("/embed/matches?country=DE&kind=photo")
    assert real.csv("/chart/matches-share.csv?q=brexit&q=europe&country=GB") == []
    union = real.value("SELECT party_id FROM parties WHERE short_name = 'CDU/CSU'")
    [row] = real.csv(f"/chart/compare.csv?party={union}&since=2021-09-13&until=2021-09-19")
    members = """SELECT sum(share) FROM party_support
                 WHERE country = 'DE' AND party IN ('CDU', 'CSU') AND week = '2021-09-13'"""
    assert float(row["share"]) == pytest.approx(real.value(members))
    assert "the sum of its members" in real.text(f"/party/{union}")
