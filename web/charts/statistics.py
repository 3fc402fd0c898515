"""How parties use a platform: section 2.2 of the paper, kept up to date."""

from datetime import timedelta

import polars as pl

from web.charts.drawing import COLOURS, GROUPS, Chart, Charts, axes, bar_axes, bars, labels, lines
from web.state import View

DEFAULT_WEEKS = 52
RECENT = timedelta(days=28)
AGES = [1, 2, 4, 8, 12, 18, 24, 36, 48]
BUSIEST = 28
# Party by party, since posts have an index by page and time, and none by time alone.
RECENT_POSTS = """(SELECT own.* FROM (SELECT DISTINCT party_id FROM pages) followed, LATERAL (
    SELECT platform, post_id, reactions FROM posts
    WHERE party_id = followed.party_id AND platform = %(platform)s AND settled AND published_at >= %(since)s OFFSET 0
) own) recent"""


def parties(view: View) -> pl.DataFrame:
    """Each party's mean week, over the weeks that were at least half covered."""
    return view.db.once(
        """SELECT country, party_id, short_name AS party, ideology_group, posts_a_day, reactions_a_week,
           reactions_a_post, followers
           FROM (SELECT party_id, avg(posts_estimated) / 7 AS posts_a_day,
           avg(reactions_total_estimated) AS reactions_a_week,
                        (sum(reactions_total) / nullif(sum(posts_settled)
                        FILTER (WHERE reactions_total IS NOT NULL), 0))::float8 AS reactions_a_post,
                        max(followers) AS followers
                 FROM party_weeks WHERE platform = %(platform)s AND week >= %(since)s
                 AND posts_estimated IS NOT NULL GROUP BY 1) w
           JOIN parties USING (party_id) ORDER BY posts_a_day DESC, party_id""",
        since=view.since(DEFAULT_WEEKS),
        platform=view.platform,
    ).with_columns(label=pl.format("{} ({})", "party", "country"))


def _note(view: View) -> str:
    return f"Since {view.since(DEFAULT_WEEKS)}{view.on_platform}, over the weeks that were observed."


def over_time(view: View) -> Chart:
    rows = view.db.frame(
        """SELECT week, sum(posts)::bigint AS posts, bool_or(provisional) AS provisional FROM country_weeks
           WHERE platform = %(platform)s AND week >= %(since)s AND posts IS NOT NULL GROUP BY 1 ORDER BY 1""",
        since=view.since(160),
        platform=view.platform,
    )
    traces = lines(rows.with_columns(series=pl.lit("Posts")), "week", "series", "posts")
    note = "All the posts that we know of, so it also rises when more pages are observed."
    return Chart(
        f"Posts a week{view.on_platform}", note, rows, traces, axes(height=280, from_zero=True, xaxis={"type": "date"})
    )


def by_country(view: View) -> Chart:
    rows = (
        parties(view)
        .group_by("country")
        .agg(pl.col("posts_a_day").sum(), parties=pl.len(), party_sd=pl.col("posts_a_day").std())
    )
    rows = rows.sort("posts_a_day", "country", descending=True)
    traces = bars(rows["country"].replace(view.db.countries), rows["posts_a_day"])
    return Chart("Posts a day by country", _note(view), rows, traces, bar_axes("Posts a day", len(rows)))


def by_party(view: View) -> Chart:
    rows = parties(view)
    shown = rows.head(BUSIEST)
    traces = bars(shown["label"], shown["posts_a_day"])
    return Chart(
        "The busiest parties",
        _note(view),
        rows.select("country", "party", "posts_a_day"),
        traces,
        bar_axes("Posts a day", len(shown)),
    )


def by_group(view: View) -> Chart:
    rows = parties(view).drop_nulls("ideology_group").select("country", "party", "ideology_group", "posts_a_day")
    trace = {
        "type": "box",
        "x": rows["ideology_group"].to_list(),
        "y": rows["posts_a_day"].round(2).to_list(),
        "marker": {"color": COLOURS[0]},
    }
    layout = axes("", "Posts a day", from_zero=True, xaxis={"categoryorder": "array", "categoryarray": GROUPS})
    return Chart("Parties' posts a day by ideology", _note(view), rows, [trace], layout)


def by_age(view: View) -> Chart:
    rows = view.db.frame(
        f"""SELECT (%(ages)s::integer[])[width_bucket(age_hours, %(ages)s::float8[]) + 1] AS up_to_hours,
           count(*) AS readings,
                  100 * percentile_cont(0.5) WITHIN GROUP (ORDER BY r.reactions::float8 / p.reactions) AS percent
           FROM (SELECT * FROM {RECENT_POSTS} WHERE reactions >= 10 LIMIT 3000) p
           JOIN readings r USING (platform, post_id) WHERE age_hours BETWEEN 0 AND 47.99 GROUP BY 1 ORDER BY 1""",
        ages=AGES,
        platform=view.platform,
        since=view.since(1) - RECENT if view.state.since is None else view.state.since,
    )
    trace = {
        "x": rows["up_to_hours"].to_list(),
        "y": rows["percent"].round(1).to_list(),
        "mode": "lines+markers",
        "line": {"color": COLOURS[0]},
    }
    note = (
        "The median share of its settled reactions that a post had at an earlier reading, "
        "over up to 3,000 recent posts."
    )
    empty = "This needs posts that were read both early and at 48 hours, as the collector does."
    return Chart(
        f"Reactions by a post's age{view.on_platform}",
        note,
        rows,
        [trace],
        axes("Age in hours, at most", "Percent", from_zero=True),
        empty=empty,
    )


def audience(view: View) -> Chart:
    rows = parties(view).filter(pl.col("followers") > 0, pl.col("reactions_a_post") > 0)
    trace = {
        "x": rows["followers"].to_list(),
        "y": rows["reactions_a_post"].round(1).to_list(),
        "text": labels(rows["label"]),
    }
    trace |= {"mode": "markers", "marker": {"color": COLOURS[0], "opacity": 0.6}, "hoverinfo": "text+x+y"}  # type: ignore[dict-item]
    trace["customdata"] = [f"/party/{party_id}" for party_id in rows["party_id"]]
    layout = axes("Followers", "Reactions a post", xaxis={"type": "log", "dtick": 1}, yaxis={"type": "log", "dtick": 1})
    rows = rows.select("country", "party", "followers", "reactions_a_post")
    return Chart(
        "Followers against reactions",
        _note(view),
        rows,
        [trace],
        layout,
        empty="Followers are known once pages have been visited.",
    )


def top_posts(view: View) -> pl.DataFrame:
    """Of the last four weeks with posts."""
    return view.db.frame(
        f"""SELECT party || ' (' || country || ')' AS party, party_id, published_at, text, url, reactions, comments,
                   shares, platform FROM posts WHERE (platform, post_id) IN (
                SELECT platform, post_id FROM {RECENT_POSTS} WHERE reactions IS NOT NULL
                ORDER BY reactions DESC LIMIT 10
            ) ORDER BY reactions DESC""",
        since=(view.db.last_post_week or view.db.as_of.date()) - timedelta(weeks=3),
        platform=view.platform,
    )


CHARTS: Charts = {
    "posts-over-time": over_time,
    "posts-by-country": by_country,
    "posts-by-party": by_party,
    "posts-by-ideology": by_group,
    "reactions-by-age": by_age,
    "followers-and-reactions": audience,
}
