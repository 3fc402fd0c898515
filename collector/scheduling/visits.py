"""When each page is next visited, and what goes first when the budget is short."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from collector.pages import Page, note_event
from collector.scheduling import pace
from collector.scheduling.rereads import DueRead, due_reads
from db.connection import run
from db.records import Batch, Outcome

AFTER_FAILURE = timedelta(minutes=10)
AFTER_ABSENCE = timedelta(hours=1)
WHILE_ABSENT = timedelta(hours=24)
AT_RISK_AFTER = 2  # waits; by then a post or so may have been published unseen
ON_TIME = timedelta(hours=1)
USUAL_POSTS_A_DAY = 2.0  # the paper's mean, for a page that we have not seen yet
EXTRA_LOADS = 1.25  # plugins, sightings and retries
ABSENT = (Outcome.UNAVAILABLE, Outcome.CONFLICT)
PASSING_FAILURES = (Outcome.FAILED, Outcome.RATE_LIMITED)

# Posts that scroll out of reach are lost for good, while a late re-read is only late.
AT_RISK_VISIT = 3
ON_TIME_READ = 2
LATE_READ = 1
ROUTINE_VISIT = 0
WHEN_IDLE = -1


class Work(NamedTuple):
    priority: int
    page_id: int
    target: str | None  # None: a visit


class Waits(NamedTuple):
    until_due: timedelta
    until_at_risk: timedelta


def reschedule(conn: Connection, page_id: int, visit: Sequence[Batch]) -> None:
    now = visit[-1].started_at
    outcome = [batch.outcome for batch in visit if batch.route != "plugin"][-1]
    previous = run(conn, "SELECT last_outcome FROM queue.pages WHERE page_id = %(id)s", id=page_id).scalar()
    if outcome in ABSENT:
        wait = WHILE_ABSENT if previous == outcome else AFTER_ABSENCE
        waits = Waits(wait, wait * AT_RISK_AFTER)
    elif visit[-1].outcome in PASSING_FAILURES or outcome not in (Outcome.OK, Outcome.UNKNOWN_LAYOUT):
        waits = Waits(AFTER_FAILURE, AFTER_FAILURE * AT_RISK_AFTER)
    else:
        waits = _usual_waits(conn, page_id, now)

    if (previous, outcome) == (Outcome.OK, Outcome.UNAVAILABLE):
        note_event(conn, page_id, now, "vanished")
    if (previous, outcome) == (Outcome.UNAVAILABLE, Outcome.OK):
        note_event(conn, page_id, now, "returned")
    run(
        conn,
        """INSERT INTO queue.pages (page_id) VALUES (%(id)s) ON CONFLICT DO NOTHING;
           UPDATE queue.pages
           SET planned_at = %(now)s, next_visit_at = %(next)s, at_risk_at = %(at_risk)s, last_outcome = %(outcome)s
           WHERE page_id = %(id)s""",
        id=page_id,
        now=now,
        next=now + waits.until_due,
        at_risk=now + waits.until_at_risk,
        # A refusal or a failure does not say whether the page exists.
        outcome=outcome if outcome in (Outcome.OK, *ABSENT) else previous,
    )


def due_work(conn: Connection, pages: Sequence[Page], now: datetime, *, links: bool = True) -> list[Work]:
    """All that is due, most urgent first. It follows from our tables, so downtime is simply caught up."""
    page_ids = [page.page_id for page in pages if not page.is_paused(now)]
    # Visits that risk missing a post come first. The rest are ordered by the share of the time between being due
    # and being at risk that has passed, so that a short budget slows all pages alike.
    visits = run(
        conn,
        """SELECT page_id, coalesce(at_risk_at <= %(now)s, true) FROM unnest(%(ids)s::integer[]) page_id
           LEFT JOIN queue.pages USING (page_id)
           WHERE coalesce(next_visit_at <= %(now)s, true)
           ORDER BY CASE WHEN at_risk_at <= %(now)s THEN at_risk_at END NULLS LAST,
                    date_part('epoch', %(now)s - next_visit_at)
                        / nullif(date_part('epoch', at_risk_at - next_visit_at), 0) DESC,
                    page_id""",
        ids=page_ids,
        now=now,
    )
    work = [Work(AT_RISK_VISIT if at_risk else ROUTINE_VISIT, page_id, None) for page_id, at_risk in visits]
    for read in due_reads(conn, page_ids, now, links=links):
        work.append(Work(_priority_of(read, now), read.page_id, read.target))
    return sorted(work, key=lambda item: -item.priority)


def daily_demand(conn: Connection, pages: Sequence[Page], now: datetime) -> float:
    """The requests a day that these pages need, going by their last three weeks."""
    rows = run(
        conn,
        """SELECT (SELECT count(*) FROM core.posts p WHERE p.page_id = page.page_id AND published_at > %(since)s),
                  date_part('epoch', upper(covered) - greatest(lower(covered), %(since)s)) / 86400
           FROM core.pages page WHERE page_id = ANY(%(ids)s)""",
        ids=[page.page_id for page in pages],
        since=now - pace.MEMORY,
    )
    demand = 0.0
    for posts, days_seen in rows:
        posts_a_day = posts / days_seen if days_seen and days_seen > 2 else USUAL_POSTS_A_DAY
        visits_a_day = timedelta(days=1) / pace.wait_for(posts_a_day / 24, in_campaign=False)
        demand += visits_a_day * EXTRA_LOADS + posts_a_day
    return demand


def _priority_of(read: DueRead, now: datetime) -> int:
    if not read.is_urgent:
        return WHEN_IDLE
    return ON_TIME_READ if now - read.due_at < ON_TIME else LATE_READ


def _usual_waits(conn: Connection, page_id: int, now: datetime) -> Waits:
    """A page that shows few posts is visited more often, but at a low priority, so only spare budget goes to that."""
    times, voting_days, depth = run(
        conn,
        """SELECT ARRAY(SELECT published_at FROM core.posts
                        WHERE page_id = %(id)s AND published_at BETWEEN %(since)s AND %(now)s
                        UNION ALL
                        SELECT published_at FROM core.open_sightings
                        WHERE page_id = %(id)s AND published_at BETWEEN %(since)s AND %(now)s),
                  ARRAY(SELECT date::timestamptz FROM core.voting_days JOIN core.shown_pages USING (country)
                        WHERE page_id = %(id)s AND date > %(since)s),
                  (SELECT depth FROM queue.pages WHERE page_id = %(id)s)""",
        id=page_id,
        since=now - pace.MEMORY,
        now=now,
    ).one()
    rate = pace.posts_per_hour(times, now)
    in_campaign = any(pace.is_campaign(now, day) for day in voting_days)
    unhurried_depth = pace.USUAL_DEPTH if depth else None
    return Waits(
        until_due=pace.wait_for(rate, in_campaign=in_campaign, depth=depth),
        until_at_risk=pace.wait_for(rate, in_campaign=in_campaign, depth=unhurried_depth) * AT_RISK_AFTER,
    )
