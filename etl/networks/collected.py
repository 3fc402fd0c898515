"""Networks of the reposts that we collected."""

from collections.abc import Callable
from datetime import date, datetime

import polars as pl
from pydantic import BaseModel
from sqlalchemy import Connection

from db.connection import run
from db.errors import InputError
from db.frames import read_frame
from db.shapes import LONGEST_PROFILE, REPOST_FRAME
from db.vocabulary import REREAD_HORIZON, SETTLING_AGE

Progress = Callable[[int, int], None]
CENTRE = 5.0

# A repost has no time, so it takes that of the post.
_OF_PARTIES = r"""
SELECT post_id, account AS author, published_at, text, text ~ '(^|\s)@\w' AS has_mention,
       NULL::bigint AS followers, NULL::bigint AS friends, url,
       reposters_read_at IS NULL AND (shares > 0 OR NOT settled) AND deleted_at IS NULL AS awaited
FROM core.posts
JOIN (SELECT page_id, country, c.valid, account FROM core.counted_pages c JOIN core.pages USING (page_id)
      WHERE c.platform = %(platform)s) page USING (page_id)
WHERE country = %(country)s AND valid @> published_at AND account IS NOT NULL AND published_at >= %(since)s
"""
_OF_HASHTAG = """
SELECT t.*, 'https://' || replace(post_id, '/', '/web/statuses/') AS url, reposters_read_at IS NULL AS awaited
FROM core.tag_posts t JOIN core.hashtags USING (hashtag_id)
WHERE tag || '@' || server = %(hashtag)s AND published_at >= %(since)s
"""


class Network(BaseModel):
    """The reposts of a country's parties, or else those under a hashtag."""

    platform: str
    country: str | None = None
    hashtag: str | None = None
    since: date = date.min
    elite: dict[int, int] | None = None  # by account. By default the parties, left of the centre and right of it

    @property
    def posts(self) -> str:
        return _OF_HASHTAG if self.hashtag else _OF_PARTIES

    @property
    def description(self) -> str:
        what = f"posts under #{self.hashtag}" if self.hashtag else f"the posts of the parties of {self.country}"
        elite = "a file" if self.elite else "the parties' positions"
        return f"Reposts of {what}, on {self.platform.capitalize()}, with the elite from {elite}."

    def read(self, conn: Connection, query: str, schema: dict[str, object]) -> pl.DataFrame:
        """`query` may use the table `post`."""
        return read_frame(conn, f"WITH post AS ({self.posts}) {query}", schema, **self.model_dump(exclude={"elite"}))

    def reposts(self, conn: Connection) -> pl.DataFrame:
        return self.read(
            conn,
            """SELECT author AS source, NULL::bigint AS target, published_at::date AS day, has_mention,
                      followers, friends FROM post
               UNION ALL
               SELECT account, author, published_at::date, has_mention, r.followers, r.friends
               FROM post JOIN core.reposts r ON r.post_id = post.post_id AND platform = %(platform)s""",
            dict(REPOST_FRAME),
        )

    def authors(self, conn: Connection) -> pl.DataFrame:
        """One that is not a party's has only a pseudonym. The address of one of its posts shows who it is."""
        return self.read(
            conn,
            f"""SELECT author AS account, max(url) AS example, left(string_agg(text, ' '), {LONGEST_PROFILE}) AS text,
                       coalesce((SELECT max(handle) FROM core.pages WHERE account = author),
                                'account-' || lpad(to_hex(author), 16, '0')) AS name
                FROM post GROUP BY author""",
            {"account": pl.Int64, "name": pl.String, "example": pl.String, "text": pl.String},
        )

    def accounts_of_pages(self, conn: Connection) -> dict[str, int]:
        """By each followed page's handle and ids."""
        query = """SELECT unnest(account_ids || handle), account FROM core.pages
                   WHERE platform = %(platform)s AND account IS NOT NULL"""
        return dict(run(conn, query, platform=self.platform).all())

    def sides(self, conn: Connection) -> dict[int, int]:
        if self.elite:
            return self.elite
        parties = run(
            conn,
            """SELECT account, sign(left_right - %(centre)s)::integer FROM core.pages
               JOIN analytics.parties USING (party_id)
               WHERE platform = %(platform)s AND account IS NOT NULL AND status <> 'disabled'
                 AND left_right <> %(centre)s""",
            centre=CENTRE,
            platform=self.platform,
        )
        return dict(parties.all())

    def days(self, conn: Connection, now: datetime, known: pl.DataFrame | None, progress: Progress) -> pl.DataFrame:
        from etl.networks.daily import solve_days, with_activity  # SciPy is slow to import
        from etl.networks.graph import build_graph

        reposts = self.reposts(conn)
        graph = build_graph(reposts, self.sides(conn))
        graph.check(direction=False)
        awaited = self.read(conn, "SELECT published_at::date AS day FROM post WHERE awaited", {"day": pl.Date})["day"]
        still_awaited = awaited.filter(awaited > (now - REREAD_HORIZON).date())
        open_from = min([(now - SETTLING_AGE).date(), *still_awaited])
        days = with_activity(solve_days(graph, known, progress), reposts)
        return days.with_columns(provisional=pl.col("day") >= open_from)


def choose_network(conn: Connection, platform: str | None, country: str | None, hashtag: str | None) -> Network:
    """An option can be left out where there is only one choice."""
    held = run(
        conn,
        """SELECT DISTINCT platform, country, NULL FROM core.pages JOIN core.parties USING (party_id)
           WHERE account IS NOT NULL
           UNION ALL SELECT platform, NULL, tag || '@' || server FROM core.hashtags ORDER BY 1, 2, 3""",
    ).all()
    if not held:
        raise InputError(
            "No reposts have been collected. Give an edge file, or follow accounts on Bluesky or Mastodon."
        )
    wanted = (platform, country, hashtag)
    fitting = [row for row in held if all(asked in (None, has) for asked, has in zip(wanted, row, strict=True))]
    if len(fitting) != 1:
        choices = [f"--hashtag {tag}" if tag else f"--platform {name} --country {code}" for name, code, tag in held]
        raise InputError(f"Choose one network: {'; '.join(choices)}.")
    platform, country, hashtag = fitting[0]
    return Network(platform=platform, country=country, hashtag=hashtag)
