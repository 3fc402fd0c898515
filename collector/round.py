"""One round of collection: each page once, then every post that is due."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from collector.due import due_reads
from collector.facebook.visits import Visitor
from collector.pages import Page, load_page
from collector.recording import Recorded
from db.errors import BarometerError
from db.records import Outcome

FAILURES_IN_A_ROW = 3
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
        decisive = {fetch.batch.route: fetch for fetch in self.visit}.values()
        failed = [fetch for fetch in decisive if fetch.batch.outcome != Outcome.OK]
        failed += [read for read in self.reads if read.batch.outcome not in (Outcome.OK, Outcome.UNAVAILABLE)]
        return failed[0] if failed else None


def collect_round(visitor: Visitor, pages: Sequence[Page]) -> Iterator[PageResult]:
    failures = 0
    for page in pages:
        result = PageResult(page)
        if page.paused_until and page.paused_until > visitor.clock.now():
            result.skipped = f"refused us, and is paused until {page.paused_until:%Y-%m-%d %H:%M} UTC"
        else:
            result.visit = visitor.visit(page.page_id)
            if result.visit[-1].batch.outcome not in (*REFUSALS, Outcome.FAILED):
                result.reads = list(_read_due_posts(visitor, page.page_id))
        yield result
        failures = failures + 1 if result.visit and result.visit[0].batch.outcome == Outcome.FAILED else 0
        if failures >= min(FAILURES_IN_A_ROW, len(pages)):
            raise BarometerError(
                f"Facebook cannot be reached ({result.visit[0].batch.detail}). "
                "Check the network and BAROMETER_FACEBOOK_URL."
            )


def _read_due_posts(visitor: Visitor, page_id: int) -> Iterator[Recorded]:
    tried: set[str] = set()
    while True:
        # Asked again each time: resolving a sighting can reveal a post that is itself due.
        with visitor.engine.connect() as conn:
            now = visitor.clock.now()
            due = [read.target for read in due_reads(conn, [page_id], now) if read.target not in tried]
            paused_until = load_page(conn, page_id).paused_until
        if not due or (paused_until and paused_until > now):
            return
        tried.add(due[0])
        yield visitor.read_post(page_id, due[0])
