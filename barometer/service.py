"""The parts of the product, built from the settings when a command first needs them."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import URL, Engine

from barometer.output import say
from barometer.settings import Settings, country_codes, load_settings
from collector.budget import Budget
from collector.clock import Clock, SystemClock
from collector.pages import Page, choose_pages
from collector.reference.builtin import sync_builtin
from db.connection import connect, parse_url, run
from db.migrate import migrate
from db.server import PrivateServer
from db.simulation import is_simulated

if TYPE_CHECKING:
    from collections.abc import Callable

    from collector.facebook.visits import Visitor
    from etl.pipeline import RunReport


class Service:
    def __init__(self, settings: Settings | None = None, clock: Clock | None = None) -> None:
        self.settings = settings or load_settings()
        self.clock = clock or self._clock()
        self.stopping = threading.Event()

    @cached_property
    def server(self) -> PrivateServer | None:
        return None if self.settings.database_url else PrivateServer(self.settings.home)

    @cached_property
    def url(self) -> URL:
        if self.settings.database_url:
            return parse_url(self.settings.database_url.get_secret_value())
        assert self.server
        self.server.start()
        return self.server.url()

    @cached_property
    def engine(self) -> Engine:
        """The database, migrated, with the built-in tables and the elections' values in it."""
        engine = connect(self.url)
        migrate(engine)
        with engine.begin() as conn:
            sync_builtin(conn)
            is_new = not run(conn, "SELECT EXISTS (SELECT FROM results.runs)").scalar()
        if is_new:
            from etl.pipeline import run_etl

            run_etl(engine, self.clock.now(), self.settings.position_set)
        return engine

    def pages(self, countries: list[str] | None = None, named: list[str] | None = None) -> list[Page]:
        """The pages that the options name, or else those that the settings follow."""
        with self.engine.connect() as conn:
            codes = country_codes(countries or self.settings.countries)
            return choose_pages(conn, self.clock.now(), codes, named or [])

    def warn_if_simulated(self) -> None:
        with self.engine.connect() as conn:
            if is_simulated(conn):
                say("This database holds SIMULATED data.")

    def run_etl(self, *, full: bool = False, progress: "Callable[[int, int], None]" = lambda *_: None) -> "RunReport":
        from etl.pipeline import run_etl

        return run_etl(self.engine, self.clock.now(), self.settings.position_set, full=full, progress=progress)

    @contextmanager
    def visitor(self) -> Iterator["Visitor"]:
        from collector.facebook.browser import Browser
        from collector.facebook.chromium import BrowserOptions
        from collector.facebook.visits import Visitor

        settings = self.settings
        options = BrowserOptions(
            settings.facebook_url,
            settings.browser,
            settings.browser_sandbox,
            settings.browser_timeout,
            settings.browser_scroll_wait,
        )
        budget = Budget(self.engine, self.clock, "facebook", settings.facebook_seconds_per_load, self.stopping)
        with closing(Browser(options)) as browser:
            yield Visitor(self.engine, browser, budget, self.clock)

    def _clock(self) -> Clock:
        if not self.settings.stand_in_clock:
            return SystemClock()
        from collector.simulator.clock import RemoteClock

        return RemoteClock(self.settings.facebook_url)
