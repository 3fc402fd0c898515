"""Who and what drew the most, among the posts that match a search. Platforms are never added together."""

from dataclasses import dataclass

from db.errors import InputError
from db.party_cover import while_all_pages
from db.search.conditions import MATCHING_POSTS, PERIOD, filled, of_chosen_pages, seconds_in, settled_sums
from db.search.posts import Statement
from db.search.request import Search
from db.vocabulary import ENGAGEMENT

MEASURES = ("posts", "posts_counted", *ENGAGEMENT, "reactions_per_post")
# The sums are over settled posts, and `posts_counted` says how many of those had a count of reactions.
_MEASURED = f"""count(*) AS posts, count(post.reactions) FILTER (WHERE post.settled) AS posts_counted,
    {settled_sums(*ENGAGEMENT)}, avg(post.reactions) FILTER (WHERE post.settled) AS reactions_per_post"""
_SHOWN = f"""coalesce(posts, 0) AS posts, coalesce(posts_counted, 0) AS posts_counted,
    {", ".join(f"{count}::bigint" for count in ENGAGEMENT)},
    round(reactions_per_post, 2)::float8 AS reactions_per_post"""


@dataclass(frozen=True)
class Board:
    rows: str
    usual_order: str


def _of_authors(role: str, key: str) -> str:
    """One who was observed and posted nothing is listed too. `days_covered` says for how long each was observed."""
    same = " AND ".join(f"sums.{name} IS NOT DISTINCT FROM author.{name}" for name in key.split(", "))
    return f"""
        WITH sums AS (SELECT {key}, {_MEASURED} FROM {MATCHING_POSTS} AND post.role = '{role}' GROUP BY {key}),
        author AS (
            SELECT {key}, {while_all_pages()} * {PERIOD} AS covered
            FROM analytics.followed_pages page WHERE {of_chosen_pages("page")} AND role = '{role}' GROUP BY {key})
        SELECT {", ".join(f"author.{name}" for name in key.split(", "))}, {_SHOWN},
               round({seconds_in("covered")}::numeric / 86400, 1)::float8 AS days_covered
        FROM author LEFT JOIN sums ON sums.party_id = author.party_id AND {same}
        WHERE posts > 0 OR NOT isempty(covered)"""


def _of_subjects(name: str, subjects: str) -> str:
    return f"""
        SELECT platform, {name}, {_SHOWN}, parties FROM (
            SELECT platform, {name}, {_MEASURED}, count(DISTINCT party_id) AS parties
            FROM (SELECT platform, party_id, settled, {", ".join(ENGAGEMENT)}, {subjects} AS {name}
                  FROM {MATCHING_POSTS}) post
            WHERE {name} IS NOT NULL GROUP BY 1, 2) sums"""


BOARDS = {
    "parties": Board(_of_authors("party", "platform, country, party_id, party"), "reactions"),
    "leaders": Board(_of_authors("leader", "platform, country, party_id, party, person"), "reactions"),
    "hashtags": Board(_of_subjects("hashtag", "string_to_table(post.hashtags, ' ')"), "posts"),
    "domains": Board(_of_subjects("domain", "post.domain"), "posts"),
}


def board_query(board: str, search: Search, order: str | None = None) -> Statement:
    """All of the board's rows, the largest first."""
    if board not in BOARDS:
        raise InputError(f"There is no leaderboard {board[:60]!r}. Use one of {', '.join(BOARDS)}.")
    order = order or BOARDS[board].usual_order
    if order not in MEASURES:
        raise InputError(f"A leaderboard cannot be sorted by {order[:60]!r}. Use one of {', '.join(MEASURES)}.")
    statement = f"SELECT * FROM ({filled(BOARDS[board].rows)}) board ORDER BY {order} DESC NULLS LAST, board"
    return statement, search.values()
