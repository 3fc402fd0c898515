"""The query behind a search's weekly series, typed or saved. It counts stored posts, so it needs no ETL run."""

from db.party_cover import while_all_pages
from db.search.conditions import (
    ANY_POST,
    ENDS,
    IN_PERIOD,
    MATCHING_POSTS,
    PERIOD,
    STARTS,
    of_chosen_pages,
    seconds_in,
    settled_sums,
    week_of,
)

FIRST_WEEK = "2004-01-05 00:00+00"  # no platform is older
_WEEK = week_of("post.published_at")
_THIS_WEEK = "tstzrange(week, week + interval '168 hours')"
_COVERED = seconds_in(f"covered * {PERIOD} * tstzmultirange({_THIS_WEEK})")
# Many archives have no texts. That none of their posts has a word says nothing about what the party wrote.
_TEXTS_ARE_UNKNOWN = f"coalesce(with_text = 0 AND {{tsquery}} <> $${ANY_POST}$$::tsquery, false)"

# `most_parties` is a blank too. A week in which nothing was seen and nothing was covered has NULL, not 0.
WEEKS = f"""
WITH matched AS MATERIALIZED (
    SELECT post.page_id, {_WEEK} AS week, count(*) AS matches, {settled_sums("reactions", "comments", "shares")}
    FROM {MATCHING_POSTS} GROUP BY 1, 2
), page AS (
    SELECT * FROM analytics.followed_pages page WHERE {of_chosen_pages("page")}
), chosen AS (
    SELECT platform, party_id, role
    FROM page LEFT JOIN (SELECT page_id, sum(matches) AS matches FROM matched GROUP BY 1) total USING (page_id)
    WHERE matches > 0 OR covered && {PERIOD}
    GROUP BY 1, 2, 3 ORDER BY sum(matches) DESC NULLS LAST, 2, 1, 3 LIMIT {{most_parties}}
), chosen_page AS (
    SELECT * FROM page JOIN chosen USING (platform, party_id, role)
), observed AS (
    SELECT platform, party_id, role, {while_all_pages()} AS covered
    FROM chosen_page GROUP BY 1, 2, 3
), everything AS (
    SELECT page_id, week, posts, with_text, reactions AS all_reactions FROM chosen_page, LATERAL (
        SELECT {_WEEK} AS week, count(*) AS posts, count(post.text) AS with_text, {settled_sums("reactions")}
        FROM analytics.posts post WHERE post.page_id = chosen_page.page_id AND {IN_PERIOD} GROUP BY 1
    ) own
), calendar AS (
    SELECT generate_series(
        CASE WHEN {{since}} IS NULL THEN min(week)
             ELSE least(min(week), greatest({week_of(STARTS)}, '{FIRST_WEEK}')) END,
        CASE WHEN {{until}} IS NULL THEN max(week)
             ELSE greatest(max(week), least({ENDS} - interval '1 second', now())) END,
        interval '168 hours') AS week
    FROM everything
), summed AS (
    SELECT platform, country, party_id, party, role, week,
           sum(matches) AS matches, sum(posts) AS posts, sum(with_text) AS with_text,
           sum(all_reactions) AS all_reactions,
           sum(reactions) AS reactions, sum(comments) AS comments, sum(shares) AS shares
    FROM chosen_page CROSS JOIN calendar
    LEFT JOIN everything USING (page_id, week) LEFT JOIN matched USING (page_id, week)
    GROUP BY 1, 2, 3, 4, 5, 6
)
SELECT platform, country, party_id, party, role, (week AT TIME ZONE 'UTC')::date AS week,
       coalesce(matches, unmatched)::bigint AS matches,
       coalesce(posts, nothing)::bigint AS posts,
       round(100.0 * coalesce(matches, unmatched) / posts, 4)::float8 AS share_of_posts,
       coalesce(reactions, unmatched)::bigint AS reactions,
       coalesce(comments, unmatched)::bigint AS comments,
       coalesce(shares, unmatched)::bigint AS shares,
       round(100.0 * coalesce(reactions, unmatched) / nullif(all_reactions, 0), 4)::float8 AS share_of_reactions,
       round(coverage::numeric, 6)::float8 AS coverage,
       (SELECT coalesce(sum(matches), 0) FROM matched)::bigint AS all_matches,
       coalesce(with_text, nothing)::bigint AS posts_with_text
FROM summed JOIN observed USING (platform, party_id, role),
     LATERAL (SELECT {_COVERED} / 604800 OFFSET 0) share (coverage),
     LATERAL (SELECT CASE WHEN posts > 0 OR coverage > 0 THEN 0 END) seen (nothing),
     LATERAL (SELECT CASE WHEN matches IS NULL AND NOT {_TEXTS_ARE_UNKNOWN} THEN nothing END) found (unmatched)
ORDER BY platform, country, party, party_id, role, 6
"""
