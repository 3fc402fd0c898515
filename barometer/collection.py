"""Running a round of collection, and reporting it."""

from collections.abc import Sequence
from typing import Any

from barometer.output import print_table, progress, say
from barometer.service import Service
from collector.pages import Page
from collector.round import PageResult, collect_round

COLUMNS = ["country", "party", "page", "outcome", "posts_seen", "posts_new", "posts_read", "detail"]


def collect_and_report(service: Service, pages: Sequence[Page], *, as_json: bool = False) -> bool:
    """Returns whether every page went well. What was done is reported even if the round has to stop."""
    rows = []
    try:
        with service.visitor() as visitor, progress("Visiting pages", len(pages)) as update:
            for result in collect_round(visitor, pages):
                rows.append(_row(result))
                update(len(rows))
    finally:
        if rows:
            print_table(COLUMNS, rows, as_json=as_json)
    outcomes = {row[COLUMNS.index("outcome")] for row in rows}
    if "conflict" in outcomes:
        say("A page in conflict is not counted. See `barometer pages`, then accept, replace or disable it.")
    if outcomes & {"login_wall", "blocked", "rate_limited"}:
        say("Facebook refused us. We do not work around that: wait, then try again.")
    return outcomes <= {"ok"}


def _row(result: PageResult) -> list[Any]:
    problem = result.problem
    outcome = "paused" if result.skipped else problem.batch.outcome.value if problem else "ok"
    return [
        result.page.country,
        result.page.party,
        result.page.address,
        outcome,
        max((fetch.posts for fetch in result.visit), default=0),
        sum(fetch.new_posts for fetch in (*result.visit, *result.reads)),
        sum(read.posts for read in result.reads),
        result.skipped or (problem or result.visit[-1]).batch.detail,
    ]
