"""Which of the stored posts are scored, and which weeks of them await their series."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection

from db.connection import get_state, run, set_state
from db.errors import InputError
from db.vocabulary import monday_of

EVERY_COUNTRY = "*"
HASHTAGS = "#"
SLICE = timedelta(weeks=13)  # bounds the memory of a run

TEXTS = f"""
SELECT *, md5(text)::uuid AS digest, published_at::date AS day FROM (
    SELECT page.platform, country, party_id, NULL AS hashtag, published_at, text
    FROM core.counted_pages page JOIN core.posts USING (page_id)
    WHERE valid @> published_at
      AND published_at >= least(%(since)s::jsonb ->> country, %(since)s::jsonb ->> '{EVERY_COUNTRY}')::date
    UNION ALL
    SELECT platform, NULL, NULL, '#' || tag || '@' || server, published_at, text
    FROM core.tag_posts JOIN core.hashtags USING (hashtag_id)
) t WHERE published_at >= %(start)s AND published_at < %(end)s AND text ~ '\\S'
"""
PARTIES = """
SELECT party_id, country || ' ' || short_name || CASE WHEN count(*) OVER (PARTITION BY country, short_name) > 1
       THEN ' ' || party_id ELSE '' END AS party
FROM core.parties WHERE party_id IN (SELECT party_id FROM core.pages)
"""


class Scope(BaseModel):
    """Without one, no post is scored. Posts under followed hashtags are scored from the earliest of its days."""

    since: dict[str, date] = {}  # by country, or for EVERY_COUNTRY
    model: str = ""  # the version that last scored them
    nightly: bool = True

    def widened(self, countries: Sequence[str], since: date | None) -> "Scope":
        """Nothing that was scored is dropped. With neither argument, it stays as it is, or else takes all posts."""
        days = dict(self.since)
        if countries or since or not days:
            for country in countries or [EVERY_COUNTRY]:
                asked = since or days.get(country, date.min)
                days[country] = min(asked, days.get(country, date.max))
        return Scope(since=days, model=self.model)

    @property
    def description(self) -> str:
        parts = []
        for country, day in sorted(self.since.items()):
            name = {EVERY_COUNTRY: "every country", HASHTAGS: "the hashtags"}.get(country, country)
            parts.append(name if day == date.min else f"{name} since {day}")
        return ", ".join(parts)


def load_scope(conn: Connection) -> Scope | None:
    saved = get_state(conn, "opinion")
    return Scope.model_validate_json(saved) if saved else None


def save_scope(conn: Connection, scope: Scope) -> None:
    set_state(conn, "opinion", scope.model_dump_json())
    set_state(conn, "opinion_model", scope.model)


def stop_scoring(conn: Connection) -> None:
    if scope := load_scope(conn):
        save_scope(conn, scope.model_copy(update={"nightly": False}))


def drop_countries(conn: Connection, countries: Sequence[str]) -> None:
    """Their series go with the next ETL run. Their texts' scores stay, in case they are wanted again."""
    scope = load_scope(conn) or Scope()
    if scope.since and run(conn, "SELECT EXISTS (SELECT FROM core.hashtags)").scalar():
        scope.since[HASHTAGS] = min(scope.since.values())  # or their series would go with the country
    if everywhere := scope.since.pop(EVERY_COUNTRY, None):
        known = run(conn, "SELECT country FROM core.countries").scalars().all()
        scope.since = scope.widened(known, everywhere).since
    for country in countries:
        if not scope.since.pop(country, None):
            raise InputError(f"{country} is not scored. Scored are: {scope.description or 'none'}.")
    save_scope(conn, scope)


def stale_from(conn: Connection, scope: Scope, now: datetime) -> date:
    """The Monday from which posts have changed, or await their scores."""
    if get_state(conn, "opinion_aggregated") != _definition(conn, scope):
        return date.min
    before = orjson.loads(get_state(conn, "opinion_hashtag_weeks") or "{}")
    changed = [date.fromisoformat(week) for week, _ in before.items() ^ _hashtag_weeks(conn).items()]
    first = run(
        conn,
        """SELECT least((SELECT min(week) FROM core.touched),
                        (SELECT min(day) FROM results.opinion_periods WHERE unscored > 0), %(today)s)""",
        today=now.date(),
    ).scalar_one()
    return monday_of(min([first, *changed]))


def mark_aggregated(conn: Connection, scope: Scope) -> None:
    set_state(conn, "opinion_aggregated", _definition(conn, scope))
    set_state(conn, "opinion_hashtag_weeks", orjson.dumps(_hashtag_weeks(conn)).decode())


def slices(conn: Connection, scope: Scope, since: date, now: datetime) -> Iterator[dict[str, Any]]:
    """The values of TEXTS for each stretch of whole weeks from `since` on."""
    first_post = run(
        conn,
        """SELECT least(
               (SELECT min((SELECT min(published_at) FROM core.posts WHERE page_id = p.page_id)) FROM core.pages p),
               (SELECT min(published_at) FROM core.tag_posts))::date""",
    ).scalar()
    start = max(since, min(scope.since.values(), default=date.max), first_post or date.max)
    while start <= now.date():
        end = monday_of(start) + SLICE
        yield {"since": orjson.dumps(scope.since).decode(), "model": scope.model, "start": start, "end": end}
        start = end


def _definition(conn: Connection, scope: Scope) -> str:
    """All that the series depend on besides the posts. When it changes, every week is made anew."""
    keywords = run(conn, "SELECT md5(string_agg(k::text, '' ORDER BY k)) FROM core.keywords k").scalar()
    names = run(conn, f"SELECT md5(string_agg(p::text, '' ORDER BY p)) FROM ({PARTIES}) p").scalar()
    return f"{scope.model_dump_json(exclude={'nightly'})} {keywords} {names}"


def _hashtag_weeks(conn: Connection) -> dict[str, int]:
    """Posts under hashtags have no page, so no mark says when they change. Their number in each week does."""
    query = "SELECT date_trunc('week', published_at)::date::text, count(*) FROM core.tag_posts GROUP BY 1"
    return dict(run(conn, query).all())
