"""One round of collection: each page once, then every post that is due."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from collector.pages import Page, load_page
from collector.scheduling.rereads import due_reads
from collector.scheduling.visits import due_work, reschedule
from collector.visiting.platform import Visitor
from collector.visiting.recording import Recorded
from db.errors import BarometerError
from db.records import Outcome

FAILURES_IN_A_ROW = 3
OFFLINE = ("NAME_NOT_RESOLVED", "INTERNET_DISCONNECTED", "CONNECTION_REFUSED", "ConnectError")
REFUSALS = (Outcome.LOGIN_WALL, Outcome.BLOCKED, Outcome.RATE_LIMITED)


@dataclass
class PageResult:
    page: Page
    visit: list[Recorded] = field(default_factory=list)
    reads: list[Recorded] = field(default_factory=list)
    skipped: str | None = None

    @property
    def problem(self) -> Recorded | None:
        """A handle that failed does not matter once the id has worked, and a deleted post is no failure."""
        last_of_each_route = {fetch.batch.route: fetch for fetch in self.visit}.values()
        failed = [fetch for fetch in last_of_each_route if fetch.batch.outcome != Outcome.OK]
        failed += [read for read in self.reads if read.batch.outcome not in (Outcome.OK, Outcome.UNAVAILABLE)]
        return failed[0] if failed else None

    @property
    def outcome(self) -> str:
        if self.skipped:
            return "paused"
        return (self.problem.batch.outcome if self.problem else Outcome.OK).value

    @property
    def detail(self) -> str | None:
        if self.skipped:
            return self.skipped
        if self.problem:
            return self.problem.batch.detail
        last_route = self.visit[-1].batch.route
        doubts = [fetch.doubt for fetch in self.visit if fetch.doubt and fetch.batch.route == last_route]
        return self.visit[-1].batch.detail or next(iter(doubts), None)

    @property
    def posts_seen(self) -> int:
        """By the route that saw most, since a second route shows the same posts again."""
        by_route: Counter[str] = Counter()
        for fetch in self.visit:
            by_route[fetch.batch.route] += fetch.posts
        return max(by_route.values(), default=0)

    @property
    def posts_new(self) -> int:
        return sum(fetch.new_posts for fetch in (*self.visit, *self.reads))

    @property
    def posts_read(self) -> int:
        return sum(read.posts for read in self.reads)


def collect_round(visitor: Visitor, pages: Sequence[Page]) -> Iterator[PageResult]:
    """Raises BarometerError once the platform seems out of reach."""
    failures_in_a_row = 0
    for page in pages:
        result = _collect_page(visitor, page)
        yield result
        if not result.visit or result.visit[0].batch.outcome != Outcome.FAILED:
            failures_in_a_row = 0
            continue
        failures_in_a_row += 1
        detail = result.visit[0].batch.detail or ""
        if any(sign in detail for sign in OFFLINE) or failures_in_a_row >= min(FAILURES_IN_A_ROW, len(pages)):
            platform = visitor.fetcher.platform
            raise BarometerError(
                f"{page.server or platform.label} cannot be reached ({detail}). "
                f"Check the network and {platform.url_setting}."
            )


def _collect_page(visitor: Visitor, page: Page) -> PageResult:
    if page.is_paused(visitor.fetcher.clock.now()):
        return PageResult(page, skipped=f"refused us, and is paused until {page.paused_until:%Y-%m-%d %H:%M} UTC")
    result = PageResult(page, visit_and_reschedule(visitor, page.page_id))
    if result.visit[-1].batch.outcome not in (*REFUSALS, Outcome.FAILED):
        result.reads = list(read_due_posts(visitor, page.page_id))
    return result


def visit_if_due(visitor: Visitor, page: Page) -> list[Recorded]:
    now = visitor.fetcher.clock.now()
    with visitor.fetcher.engine.connect() as conn:
        is_due = page.is_followed(now) and any(work.target is None for work in due_work(conn, [page], now))
    return visit_and_reschedule(visitor, page.page_id) if is_due else []


def visit_and_reschedule(visitor: Visitor, page_id: int) -> list[Recorded]:
    fetches = visitor.visit(page_id)
    with visitor.fetcher.engine.begin() as conn:
        reschedule(conn, page_id, [fetch.batch for fetch in fetches])
    return fetches


def read_due_posts(visitor: Visitor, page_id: int, only: str | None = None) -> Iterator[Recorded]:
    tried: set[str] = set()
    while True:
        # Asked again each time: resolving a sighting can reveal a post that is itself due.
        with visitor.fetcher.engine.connect() as conn:
            now = visitor.fetcher.clock.now()
            page = load_page(conn, page_id)
            due = [read.target for read in due_reads(conn, [page_id], now, links=visitor.follows_links)]
        due = [target for target in due if target not in tried and only in (None, target)]
        if not due or page.is_paused(now):
            return
        tried.add(due[0])
        yield visitor.read_post(page, due[0])
