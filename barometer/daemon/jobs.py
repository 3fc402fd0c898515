"""The queue and its three kinds of job. Each checks that it is still due, so running twice does nothing twice."""

import threading
from collections.abc import Callable, Iterable

from procrastinate import App, PsycopgConnector

from barometer.daemon.chores import do_chore
from barometer.daemon.logs import log
from barometer.failures import explain
from barometer.service import Service
from collector.fetcher import Visitor
from collector.fetching import Paused, Stopping
from collector.pages import load_page
from collector.recording import Recorded
from collector.round import read_due_posts, visit_and_reschedule
from collector.schedule import due_work

REST_AFTER_FAILURE = 3  # ticks


def make_queue(service: Service, visitor: Visitor) -> App:
    arguments = service.url.translate_connect_args(username="user", database="dbname") | dict(service.url.query)
    app = App(
        connector=PsycopgConnector(
            kwargs=arguments | {"options": "-c search_path=queue", "connect_timeout": 10},
            min_size=1,
            max_size=3,
            timeout=10,
        )
    )
    # A worker that restarts after losing the database may find its last job still holding the browser.
    one_at_a_time = threading.Lock()

    def guarded(work: Callable[[], Iterable[Recorded] | None]) -> None:
        try:
            with one_at_a_time:
                for fetch in work() or ():
                    _log_fetch(fetch)
        except (Paused, Stopping):
            return  # it stays due, and is planned again
        except Exception as error:
            failure = explain(error)
            if failure:
                log.error("job failed", error=str(failure))
            service.stopping.wait(REST_AFTER_FAILURE * service.settings.tick_seconds)
            if not failure:
                raise

    @app.task(name="visit")
    def visit(page_id: int) -> None:
        guarded(lambda: visit_and_reschedule(visitor, page_id) if _visit_is_due(service, page_id) else None)

    @app.task(name="read")
    def read(page_id: int, target: str) -> None:
        guarded(lambda: read_due_posts(visitor, page_id, only=target))

    @app.task(name="chore")
    def chore(name: str) -> None:
        guarded(lambda: do_chore(service, name))

    return app


def _visit_is_due(service: Service, page_id: int) -> bool:
    now = service.clock.now()
    with service.engine.connect() as conn:
        page = load_page(conn, page_id)
        return page.is_followed(now) and any(work.target is None for work in due_work(conn, [page], now))


def _log_fetch(fetch: Recorded) -> None:
    batch = fetch.batch
    (log.info if batch.outcome == "ok" else log.warning)(
        "fetched",
        page_id=batch.page_id,
        route=batch.route,
        target=batch.target,
        outcome=batch.outcome.value,
        posts=fetch.posts,
        new_posts=fetch.new_posts,
        detail=batch.detail,
    )
