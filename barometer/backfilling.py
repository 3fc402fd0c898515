"""Running a backfill, and reporting how far it really got."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

import orjson

from barometer.output import print_table, progress, say
from barometer.service import Service
from collector.backfill import DONE, Backfill, backfill_by_graph, backfill_in_browser, covered_share
from collector.pages import Page
from db.errors import InputError

COLUMNS = ["country", "party", "page", "posts_new", "reached", "covered", "stopped_because"]


def backfill_and_report(
    service: Service,
    pages: Sequence[Page],
    period: tuple[datetime, datetime | None],
    route: str,
    login: Path | None,
    *,
    as_json: bool,
) -> bool:
    """Returns whether the whole period is now covered for every page."""
    since, until = period
    rows: list[list[object]] = []
    complete = True

    def show(state: Backfill) -> None:
        span = (until or state.started_at) - since
        update(len(rows) + min(1.0, max(0.0, 1 - ((state.reached or since + span) - since) / span)))

    try:
        with _route(service, route, login) as walk, progress("Backfilling pages", len(pages)) as update:
            for page in pages:
                now = service.clock.now()
                state = Backfill(service.engine, page.page_id, "login" if login else route, since, until, now, show)
                state.load()
                if page.paused_until and page.paused_until > now:
                    state.stopped = f"paused until {page.paused_until:%Y-%m-%d %H:%M} UTC"
                if not state.stopped:
                    walk(page, state)
                with service.engine.connect() as conn:
                    share = covered_share(conn, page.page_id, since, until or state.started_at)
                stopped = state.stopped
                if stopped == DONE and share < 1:
                    stopped = f"{DONE}, but the source may have left posts out"
                complete &= share == 1
                reached = max(state.reached, since) if state.reached else None
                rows.append(
                    [page.country, page.party, page.address, state.new_posts, reached, round(share, 3), stopped]
                )
    finally:
        if rows:
            print_table(COLUMNS, rows, as_json=as_json)
    if not complete:
        say("Part of the period is not covered. docs/collection.md says what each route can reach.")
    return complete


@contextmanager
def _route(service: Service, route: str, login: Path | None) -> Iterator[Callable[[Page, Backfill], None]]:
    if route == "graph":
        with service.graph_visitor() as graph:
            yield partial(backfill_by_graph, graph)
        return
    if login:
        _check_login(login)
    with service.browser_visitor(login) as browser:
        yield partial(backfill_in_browser, browser)


def _check_login(path: Path) -> None:
    try:
        orjson.loads(path.read_bytes())["cookies"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is not a browser state. Save one with `playwright open --save-storage={path} facebook.com`."
        ) from None
