"""One party."""

from datetime import date, timedelta
from functools import partial
from typing import Any

import polars as pl

from db.vocabulary import REACTION_TYPES
from web.charts.drawing import COLOURS, Chart, Charts, axes, named_lines
from web.state import BadRequest, View

DEFAULT_WEEKS = 160
UNUSUAL = 3  # times the median
LEAST_POSTS = 8
WEEKLY = {
    "activity": (
        "Posts a week",
        "Allowing for gaps. A week that is under half covered is left out.",
        {"posts_estimated": "Posts"},
    ),
    "followers": (
        "Followers",
        "At the last reading of each week. Facebook often rounds them.",
        {"followers": "Followers"},
    ),
    "engagement": (
        "Engagement with a typical post",
        "Each week's median, once posts are 48 hours old.",
        {f"{count}_median": count.capitalize() for count in ("reactions", "comments", "shares")},
    ),
}


def the_party(view: View) -> dict[str, Any]:
    if len(view.state.party) != 1:
        raise BadRequest("The parameter party must be one party's id.")
    return view.db.once("SELECT * FROM parties WHERE party_id = %(id)s", id=view.state.party[0]).row(0, named=True)


def _scope(view: View) -> dict[str, Any]:
    last = view.db.once(
        "SELECT max(week) FROM party_weeks WHERE party_id = %(id)s AND platform = %(platform)s AND posts > 0",
        id=view.state.party[0],
        platform=view.platform,
    ).item()
    return {
        "id": view.state.party[0],
        "platform": view.platform,
        "since": view.state.since or (last or date.min + timedelta(weeks=999)) - timedelta(weeks=DEFAULT_WEEKS),
    }


def weekly(name: str, view: View) -> Chart:
    (title, note, columns), party = WEEKLY[name], the_party(view)
    rows = view.db.frame(
        f"""SELECT week, provisional, {", ".join(columns)} FROM party_weeks
            WHERE party_id = %(id)s AND platform = %(platform)s AND week >= %(since)s
            AND coalesce({", ".join(f"{c}::float8" for c in columns)}) IS NOT NULL ORDER BY week""",
        **_scope(view),
    )
    layout = axes(height=300, from_zero=name != "followers", showlegend=len(columns) > 1, xaxis={"type": "date"})
    return Chart(
        f"{title}: {party['short_name']}{view.on_platform}", note, rows, named_lines(rows, "week", columns), layout
    )


def reaction_mix(view: View) -> Chart:
    party, names = the_party(view), list(REACTION_TYPES.values())
    rows = view.db.frame(
        f"""SELECT date_trunc('month', published_at)::date AS month,
           {", ".join(f"sum({n})::float8 AS {n}" for n in names)}
            FROM posts WHERE party_id = %(id)s AND platform = %(platform)s AND settled
            AND published_at >= %(since)s AND loves IS NOT NULL
            GROUP BY 1 ORDER BY 1""",
        **_scope(view),
    )
    traces = [
        {"type": "bar", "name": kind.capitalize(), "x": rows["month"].to_list(), "y": rows[name].to_list()}
        | {"marker": {"color": colour, "line": {"color": "white", "width": 0.5}}}
        for (kind, name), colour in zip(REACTION_TYPES.items(), COLOURS, strict=False)
    ]
    layout = axes(
        "", "Percent of reactions", height=300, barmode="stack", barnorm="percent", yaxis={"hoverformat": ".1f"}
    )
    return Chart(
        f"Reaction mix: {party['short_name']}", "By month, over the posts whose types are known.", rows, traces, layout
    )


def notable_posts(view: View) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Those with the most reactions, and those furthest above the party's median of that month."""
    posts = view.db.frame(
        """WITH own AS MATERIALIZED (
               SELECT post_id, reactions, date_trunc('month', published_at) AS month FROM posts
               WHERE party_id = %(id)s AND platform = %(platform)s AND settled
            AND published_at >= %(since)s AND reactions IS NOT NULL
           ), usual AS (
               SELECT month, percentile_cont(0.5) WITHIN GROUP (ORDER BY reactions) AS median FROM own
               GROUP BY 1 HAVING count(*) >= %(least)s
           ), rated AS (SELECT post_id, reactions, reactions / nullif(median, 0) AS times FROM own LEFT
           JOIN usual USING (month))
           SELECT platform, party, party_id, published_at, text, url, p.reactions, comments, shares, times FROM (
               (SELECT * FROM rated ORDER BY reactions DESC LIMIT 10) UNION (SELECT * FROM rated
               ORDER BY times DESC NULLS LAST LIMIT 10)
           ) best, LATERAL (SELECT * FROM posts WHERE post_id = best.post_id AND platform = %(platform)s OFFSET 0) p""",
        **_scope(view),
        least=LEAST_POSTS,
    )
    unusual = posts.filter(pl.col("times") >= UNUSUAL).sort("times", descending=True)
    return posts.sort("reactions", descending=True).head(10), unusual.head(10)


CHARTS: Charts = {name: partial(weekly, name) for name in WEEKLY} | {"reaction-mix": reaction_mix}
