"""Analysts' views of posts, and those that a search runs on."""

from db.party_cover import EXPECTED
from db.search.conditions import week_of
from db.search.performance import ENGAGEMENT, KIND, KNOWN_COUNTS, LEAST_EARLIER_POSTS, USUAL_WEEKS
from db.views.definition import Column, View
from db.views.shared_columns import COUNTS, PAGE_ID, PARTY, PLATFORM, POST_ID, SIMULATED

ROLE = Column("page.role", "party for a party's own page, or leader. Leaders' posts are in no feature or estimate.")
PERSON = Column("page.person", "The leader's name.")
# Nearly every post lies in its page's dates. Without the coalesce, the planner expects one in a thousand to.
_ROWS = f"""FROM core.posts x JOIN core.shown_pages page USING (page_id) JOIN core.parties party USING (party_id)
    LEFT JOIN core.pages entry ON entry.page_id = x.page_id
    LEFT JOIN core.platforms registered ON registered.platform = x.platform
    LEFT JOIN results.usual_engagement usual
      ON (usual.page_id, usual.week, usual.kind, usual.known_counts)
       = (x.page_id, {week_of("x.published_at")}, {KIND}, {KNOWN_COUNTS})
    WHERE coalesce(page.valid @> x.published_at, false)"""

POSTS = View(
    "posts",
    "A row for each post of a page that we follow, a party's own or a leader's.",
    [
        PLATFORM,
        POST_ID,
        *PARTY,
        PAGE_ID,
        Column("x.published_at", "When the post was published."),
        Column("x.kind", "status, photo, video, link, share, quote, reply, or the source's own word."),
        Column("x.text", "What the party wrote."),
        Column("x.url", "The post's address. Facebook changes these, so never use it as a key."),
        Column("x.link", "The address that the post points to."),
        Column("x.shared_post_id", "The id of the original, if this post shares one."),
        *COUNTS,
        Column("x.source", "The source of the reading that gave the reactions."),
        Column("x.read_age_hours", "The post's age at that reading; NULL if a file did not say.", "hours"),
        Column("x.settled", "False: the counts are early or missing, and no feature uses them."),
        Column("x.exact", "False if any count was shown abbreviated, such as 5.9K."),
        Column("x.deleted_at", "When the post was found to be deleted or restricted."),
        SIMULATED,
        ROLE,
        PERSON,
        Column("coalesce(entry.name, entry.handle, entry.account_ids[1]) AS page", "The page's name or handle."),
        Column(
            """CASE WHEN x.domain = ANY(registered.domains)
                      OR substr(x.domain, strpos(x.domain, '.') + 1) = ANY(registered.domains) THEN NULL
                    ELSE x.domain END AS domain""",
            "The link's domain, without www. NULL if the link stays on the platform.",
        ),
        Column("nullif(x.hashtags, '') AS hashtags", "The text's hashtags in lower case, separated by spaces."),
        Column(
            f"CASE WHEN x.settled THEN round({ENGAGEMENT} / usual.usual * 1000) / 1000 END AS overperformance",
            "The sum of reactions, comments and shares, over the median of the page's posts of the same kind in the "
            f"{USUAL_WEEKS} weeks before the post's own week. NULL until the post has settled and the ETL has run, "
            f"or with under {LEAST_EARLIER_POSTS} such posts.",
            "times the usual",
        ),
        Column("x.sample", "True if only a file that was imported with --sample has it. No estimate uses it."),
    ],
    _ROWS,
)

POST_SEARCH = View(
    "post_search",
    "The rows of `posts`, with the two indexed columns that searches use.",
    [
        *POSTS.columns,
        Column("coalesce(x.words, '') AS words", "The text's words in lower case and without accents, for @@."),
        Column("reverse('.' || x.domain) AS reversed_host", "The link's host backwards, with a dot at the end."),
    ],
    _ROWS,
)

FOLLOWED_PAGES = View(
    "followed_pages",
    "A row for each page that is not disabled, with its coverage as ranges. The view `coverage` explains the gaps.",
    [
        Column("page.platform", PLATFORM.description),
        Column("page.page_id", PAGE_ID.description),
        *PARTY,
        ROLE,
        PERSON,
        Column("page.covered * tstzmultirange(page.valid) AS covered", "The times in which all its posts are known."),
        Column(f"{EXPECTED} AS expected", "The time in which it counts for its party, from its first coverage on."),
    ],
    "FROM core.shown_pages page JOIN core.parties party USING (party_id)",
)

VIEWS = [POSTS, POST_SEARCH, FOLLOWED_PAGES]
