"""Visiting pages and re-reading posts in the browser."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

from collector.budget import Budget
from collector.clock import Clock
from collector.facebook import addresses
from collector.facebook.browser import Browser
from collector.facebook.evidence import Evidence, pack, without_strangers
from collector.facebook.loading import Loaded, scroll_feed, scroll_plugin
from collector.facebook.parse import parse
from collector.fetching import FetchError
from collector.identity import find_conflict, mark_conflict, mark_verified
from collector.pages import Page, load_page
from collector.pauses import back_off
from collector.reading import Reading
from collector.recording import Recorded, record
from db.connection import run
from db.records import Batch, Outcome
from db.simulation import admit

SOURCE = "browser"
ATTEMPTS = 3
DEEPEST_VISIT = 40  # posts; going further back is a backfill's job
FIRST_VISIT = 5
REOPEN_GAPS_FOR = timedelta(days=2)


@dataclass
class Visitor:
    engine: Engine
    browser: Browser
    budget: Budget
    clock: Clock

    def visit(self, page_id: int) -> list[Recorded]:
        """Load the page, then its plugin if the page did not reach back to what we know."""
        with self.engine.connect() as conn:
            page = load_page(conn, page_id)
            goal = _goal(conn, page, self.clock.now())
        depth = DEEPEST_VISIT if goal else FIRST_VISIT

        def wants_more(loaded: Loaded) -> bool:
            return not loaded.reaches(goal) and len(loaded.reading.posts) < depth

        def open_page(address: str) -> Recorded:
            path = addresses.page_path(address)
            return self.fetch(page, "page", address, path, lambda at: scroll_feed(self.browser, at, wants_more))

        fetches = [open_page(page.address)]
        # Handles change and get reused, while ids stay. But if an unchecked entry's handle and id
        # name different pages, the choice is the user's.
        lost = (Outcome.UNAVAILABLE, Outcome.CONFLICT) if page.status == "verified" else (Outcome.UNAVAILABLE,)
        if fetches[0].batch.outcome in lost and page.handle and page.account_ids:
            fetches.append(open_page(page.account_ids[0]))

        with self.engine.connect() as conn:
            visited = load_page(conn, page_id)
            reached = _is_covered_since(conn, page_id, page.known_until, fetches[-1].batch.started_at)
        readable = fetches[-1].batch.outcome in (Outcome.OK, Outcome.UNKNOWN_LAYOUT)
        if readable and visited.status == "verified" and not reached:
            path = addresses.plugin_path(visited.address)
            fetches.append(
                self.fetch(visited, "plugin", None, path, lambda at: scroll_plugin(self.browser, at, wants_more))
            )
        return fetches

    def read_post(self, page_id: int, target: str) -> Recorded:
        """Read one post, given by its id or by the link of a sighting."""
        with self.engine.connect() as conn:
            page = load_page(conn, page_id)
        path = addresses.post_path(page.address, target) if target.isdigit() else addresses.path_of(target)
        return self.fetch(page, "permalink", target, path)

    def fetch(
        self, page: Page, route: str, target: str | None, path: str, scroll: Callable[[Loaded], None] | None = None
    ) -> Recorded:
        """Load and record one address, again after a transient failure. Each attempt takes a turn."""
        retrying = Retrying(
            retry=retry_if_result(lambda recorded: recorded.batch.outcome == Outcome.FAILED),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(multiplier=self.budget.seconds_per_request / 15),
            sleep=self.clock.sleep,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return retrying(self._attempt, page, route, target, path, scroll)

    def _attempt(
        self, page: Page, route: str, target: str | None, path: str, scroll: Callable[[Loaded], None] | None
    ) -> Recorded:
        self.budget.wait_for_turn()
        batch = Batch(source=SOURCE, route=route, started_at=self.clock.now(), page_id=page.page_id, target=target)
        try:
            with self.browser.open(path) as capture:
                loaded = Loaded([capture])
                if scroll:
                    scroll(loaded)
        except FetchError as error:
            with self.engine.begin() as conn:
                return record(conn, batch, page, Reading(Outcome.FAILED, problems=[str(error)]), None)
        with self.engine.begin() as conn:
            if loaded.reading.posts or loaded.reading.page:
                admit(conn, simulated=capture.simulated)
            recorded = record_evidence(conn, batch, page, loaded.evidence)
            back_off(conn, recorded.batch, self.budget.platform)
        return recorded


def record_evidence(
    conn: Connection, batch: Batch, page: Page, evidence: Evidence, *, is_latest: bool = True
) -> Recorded:
    """Check whose page this is, and store what it holds. Only the latest visit may change our entry."""
    found = parse(evidence).page
    own_ids = [*page.account_ids, *(found.account_ids if found else ())]
    reading = parse(without_strangers(evidence, own_ids) if own_ids else evidence)
    if found and found.account_ids:
        if conflict := find_conflict(conn, page, found, batch.target or page.address):
            reading.outcome, reading.problems = Outcome.CONFLICT, [conflict]
        if is_latest and batch.route == "page":
            if conflict:
                mark_conflict(conn, page, conflict, batch.started_at)
            else:
                mark_verified(conn, page, found, batch.started_at)
    elif batch.route == "page" and reading.outcome == Outcome.OK and not _proves_owner(page, reading):
        reading = Reading(Outcome.UNKNOWN_LAYOUT, problems=["the page's header could not be read"])
    if evidence["status"] >= 400:
        reading.problems.append(f"HTTP {evidence['status']}")
    return record(conn, batch, page, reading, pack(evidence))


def _proves_owner(page: Page, reading: Reading) -> bool:
    return any(post.author_id in page.account_ids for post in reading.posts)


def _goal(conn: Connection, page: Page, now: datetime) -> datetime | None:
    """How far back to scroll: to the end of what we know, or across a recent gap."""
    goal: datetime | None = run(
        conn,
        """SELECT min(upper(span)) FROM core.pages, unnest(covered) span
           WHERE page_id = %(id)s AND upper(span) > %(since)s""",
        id=page.page_id,
        since=now - REOPEN_GAPS_FOR,
    ).scalar()
    return goal or page.known_until


def _is_covered_since(conn: Connection, page_id: int, start: datetime | None, end: datetime) -> bool:
    return start is not None and bool(
        run(
            conn,
            "SELECT covered @> tstzrange(least(%(start)s, %(end)s), %(end)s) FROM core.pages WHERE page_id = %(id)s",
            start=start,
            end=end,
            id=page_id,
        ).scalar()
    )
