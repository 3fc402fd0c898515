"""A daemon and a second worker, on a fast clock, while things are killed and replies go wrong."""

import random
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil
from sqlalchemy.exc import DBAPIError

from barometer.demo.running import simulated_site
from barometer.service import Service
from benchmarks.harness import BAROMETER, Result, environment, scratch_service
from collector.simulator.clock import SimulatedClock
from collector.simulator.server import serve
from collector.simulator.site import Site
from db.connection import run

FAULTS = ["worker", "browser", "etl", "postgres", "cut", "hang", "429", "500"]
SPEED = 1200
HALF_PUBLISHED = """
SELECT count(*) FROM (SELECT country, week, sum(posts) AS posts FROM analytics.party_weeks GROUP BY 1, 2) p
FULL JOIN analytics.country_weeks c USING (country, week)
WHERE p.posts IS DISTINCT FROM c.posts
   OR NOT EXISTS (SELECT FROM analytics.estimates e
                  WHERE (e.country, e.week, e.model) = (c.country, c.week, 'anchored-ideology'))
"""
IN_A_GAP = "SELECT count(*) FROM core.gaps WHERE page_id = %(page)s AND %(time)s BETWEEN starts_at AND ends_at"
# The plugin may show one post under two links. They could be two posts, so reading both is right.
REREAD_TWICE = """
SELECT coalesce(sum(readings - greatest(links, 1)), 0)::integer FROM (
    SELECT count(*) AS readings, count(DISTINCT target) FILTER (WHERE target <> post_id) AS links
    FROM core.readings r JOIN core.batches USING (batch_id)
    WHERE route = 'permalink' AND read_at >= r.published_at + interval '48 hours' GROUP BY post_id
) posts
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], object], seconds: float, what: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting for {what}")
        time.sleep(0.2)


class Trial:
    def __init__(self, service: Service, site: Site, url: str, seed: int) -> None:
        self.service = service
        self.site = site
        self.rng = random.Random(seed)
        self.env = environment(
            service,
            countries="AT",
            facebook_url=url,
            stand_in_clock=True,
            tick_seconds=0.5,
            browser_timeout=3,
            browser_scroll_wait=1.5,
            port=free_port(),
        )
        self.log = (service.settings.home / "daemon.log").open("a")
        self.processes = {command: self.start(command) for command in ("run", "worker")}
        self.descendants: set[psutil.Process] = set()
        self.half_published = 0

    def start(self, *command: str) -> subprocess.Popen:
        return subprocess.Popen(
            [*BAROMETER, *command], env=self.env, cwd=self.service.settings.home, stdout=self.log, stderr=self.log
        )

    def ask(self, query: str, **values: object) -> object:
        with suppress(DBAPIError), self.service.engine.connect() as conn:
            return run(conn, query, **values).scalar()

    def observe(self, over: threading.Event) -> None:
        while not over.wait(0.3):
            self.half_published += self.ask(HALF_PUBLISHED) or 0
            for process in list(self.processes.values()):
                with suppress(psutil.Error):
                    self.descendants.update(psutil.Process(process.pid).children(recursive=True))
            # Pauses double up to a day. They are sat out on the simulated clock.
            until = self.ask("SELECT max(paused_until) FROM queue.platforms")
            if until and until > self.site.clock.now():
                self.site.clock.advance(seconds=(until - self.site.clock.now()).total_seconds())

    def revive(self) -> None:
        """As docker's restart policy would. A process that starts while PostgreSQL is away gives up."""
        for command, process in self.processes.items():
            if process.poll() is not None:
                self.processes[command] = self.start(command)

    def inject(self, fault: str) -> None:
        self.revive()
        if fault == "worker":
            command = self.rng.choice(list(self.processes))
            self.processes[command].kill()
            self.processes[command].wait()
            self.processes[command] = self.start(command)
        elif fault == "browser":
            wait_until(self.browsers, 120, "a browser")
            with suppress(psutil.Error, IndexError):
                self.rng.choice(self.browsers()).kill()
        elif fault == "etl":
            etl = self.start("etl", "--full")
            working = (
                "SELECT count(*) FROM pg_locks WHERE relation = 'results.runs'::regclass AND mode = 'RowExclusiveLock'"
            )
            wait_until(lambda: self.ask(working) or etl.poll() is not None, 120, "the ETL")
            time.sleep(self.rng.uniform(0, 0.15))
            etl.kill()
            etl.wait()
        elif fault == "postgres":
            self.service.server.stop(self.rng.choice(["fast", "immediate"]))
            time.sleep(self.rng.uniform(0, 1))
            self.service.server.start()
        else:
            faults = self.rng.choice([self.site.faults, self.site.faults, self.site.scroll_faults])
            faults.append(fault)
            self.site.pages[0].publish([self.site.clock.now()])
            wait_until(lambda: self.revive() or not faults, 180, f"a request to answer with {fault}")

    def browsers(self) -> list[psutil.Process]:
        return [process for process in list(self.descendants) if _is_alive(process) and "chrom" in _name(process)]

    def stop(self) -> int:
        for process in self.processes.values():
            process.terminate()
        return sum(process.wait(90) != 0 for process in self.processes.values())


def run_trial(faults: Sequence[str], seed: int = 0) -> dict[str, int]:
    """Each figure is a number of things that went wrong."""
    clock = SimulatedClock(datetime(2026, 6, 1, tzinfo=UTC), SPEED)
    with scratch_service(clock) as service:
        pages = service.pages(["AT"])
        site = simulated_site(pages, clock, timedelta(days=5), timedelta(days=120))
        # Deep enough that a day's pause puts no post out of reach: any loss is then our own.
        site.feed_depth = site.plugin_depth = 40
        with serve(site.answer) as url:
            trial = Trial(service, site, url, seed)
            over = threading.Event()
            threading.Thread(target=trial.observe, args=[over], daemon=True).start()
            try:
                visited = "SELECT count(*) = %(n)s FROM core.pages WHERE NOT isempty(covered)"
                wait_until(lambda: trial.ask(visited, n=len(site.pages)), 120, "the first visits")
                start = clock.now()
                for fault in faults:
                    trial.inject(fault)
                    time.sleep(trial.rng.uniform(0.2, 1.5))
                trial.inject("500")
                end = clock.now()
                clock.advance(hours=48)
                caught_up = """SELECT bool_and(upper(covered) > %(end)s + interval '2 days') AND NOT EXISTS (
                                   SELECT FROM core.posts
                                   WHERE published_at BETWEEN %(start)s AND %(end)s AND NOT settled
                               ) AND NOT EXISTS (SELECT FROM core.open_sightings WHERE published_at < %(end)s)
                               FROM core.pages WHERE NOT isempty(covered)"""
                wait_until(lambda: trial.ask(caught_up, start=start, end=end), 240, "the daemon to catch up")
            finally:
                unclean = trial.stop()
                over.set()
        with suppress(TimeoutError):
            wait_until(lambda: not trial.browsers(), 10, "browsers to exit")
        published = {
            post.post_id: (page.page_id, post.published_at)
            for page, twin in zip(pages, site.pages, strict=True)
            for post in twin.posts
            if start <= post.published_at <= end
        }
        stored = trial.ask(
            "SELECT array_agg(post_id) FROM analytics.posts WHERE published_at BETWEEN %(a)s AND %(b)s", a=start, b=end
        )
        missing = [published[post_id] for post_id in published.keys() - set(stored)]
        in_gaps = sum(bool(trial.ask(IN_A_GAP, page=page_id, time=moment)) for page_id, moment in missing)
        return {
            "posts lost outside a gap": len(missing) - in_gaps,
            "posts missed in a recorded gap": in_gaps,
            "posts doubled": len(stored) - len(published.keys() & set(stored)),
            "posts re-read twice": trial.ask(REREAD_TWICE),
            "half-published results seen": trial.half_published,
            "browsers left behind": len(trial.browsers()),
            "unclean stops": unclean,
        }


def measure() -> Iterator[Result]:
    faults = random.Random(1).sample(FAULTS * 13, 100)
    for name, count in run_trial(faults).items():
        yield Result(f"100 faults: {name}", count, "= 0")


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _name(process: psutil.Process) -> str:
    try:
        return process.name()
    except psutil.Error:
        return ""
