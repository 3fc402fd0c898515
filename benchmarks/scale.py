"""The commands on stored posts, the main queries and the site: small, at the paper's size, and at ten times that.

BENCH_SIZES=paper runs one size, and BENCH_STAGES=import,etl the first two stages.
"""

import os
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

import httpx

from barometer.demo.running import simulated_site
from barometer.service import Service
from benchmarks import synthetic
from benchmarks.faults import free_port
from benchmarks.harness import BAROMETER, Result, Usage, core_digests, environment, run_measured, scratch_service
from benchmarks.queries import time_pages, time_queries
from collector.simulator.clock import SimulatedClock
from collector.simulator.server import serve
from db.connection import run, set_state


class Size(NamedTuple):
    posts: int
    pages: int


PAPER = "paper"
LARGE = "ten times"
SIZES = {"small": Size(5_300, 30), PAPER: Size(530_000, 234), LARGE: Size(5_300_000, 2_500)}
DAY = timedelta(days=1)
DAYS = 1099
NIGHT = "etl, after a day"
NIGHT_AFTER_MONDAY = "etl, after a day that reaches into last week"
PANDAS = [sys.executable, "-m", "benchmarks.pandas_files"]
SMALL_IMPORTS = {
    "parties": "country,name,left_right,facebook\nNO,Simulated,4,simulated.no\nNO,Made Up,7,\n",
    "positions": "country,name,left_right\nNO,Simulated,4.5\n",
    "elections": "country,date,type,party,vote_share\nNO,2025-01-05,ep,Simulated,60\nNO,2025-01-05,ep,Made Up,40\n",
    "totals": "handle,year,posts\nsimulated.no,2024,300\n",
}


@dataclass
class Trial:
    size: str
    service: Service
    pages: dict[int, str]
    today: datetime

    def run(self, command: str, **settings: object) -> Usage:
        return run_measured([*BAROMETER, *command.split("|")], environment(self.service, **settings))

    def row(self, command: str, baseline: list[object] | None = None, **settings: object) -> Result:
        """At ten times the size, pandas would take a quarter of an hour, and is left out."""
        usage = self.run(command, **settings)
        theirs = None
        if baseline and self.size != LARGE:
            theirs = run_measured(baseline, environment(self.service)).seconds
        return usage.result(command.replace("|", " ")[:44], self.size, theirs)

    def add_day(self, days_ago: int) -> None:
        """A day's posts. Each call makes the same ones, so a second call is their re-read."""
        start = self.today - days_ago * DAY
        posts = SIZES[self.size].posts // DAYS + 1
        synthetic.load(self.service, list(self.pages), posts, start, start + DAY)


def measure() -> Iterator[Result]:
    found: dict[tuple[str, str | None], Result] = {}
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    stages = _chosen("BENCH_STAGES", STAGES)
    for size in _chosen("BENCH_SIZES", SIZES):
        with scratch_service(port=free_port()) as service:
            pages = dict(synthetic.choose_pages(service, SIZES[size].pages))
            [queried] = service.pages(named=["cdu"])  # too small a party to be among a few pages
            trial = Trial(size, service, pages | {queried.page_id: queried.handle}, today)
            for result in (row for stage in stages for row in STAGES[stage](trial)):
                found[result.name, result.size] = result
                yield result
    if "upkeep" in stages:
        with scratch_service() as service:
            yield run_measured([*BAROMETER, "demo", "--no-serve"], environment(service)).result("demo", PAPER)
    yield from _targets(found)


def _chosen(variable: str, choices: Collection[str]) -> list[str]:
    return os.environ[variable].split(",") if variable in os.environ else list(choices)


def _targets(found: dict[tuple[str, str | None], Result]) -> Iterator[Result]:
    """They are all set at ten times the size."""
    large = {name: result for (name, size), result in found.items() if size == LARGE}
    if full := large.get("etl --full"):
        yield Result("etl --full: peak MB", full.peak_mb, "< 4000", size=LARGE)
        for name in (NIGHT, NIGHT_AFTER_MONDAY):
            yield Result(f"{name}: times as fast as --full", full.value / large[name].value, ">= 5", size=LARGE)
    if streaming := [result.peak_mb for name, result in large.items() if name.startswith(("import p", "export p"))]:
        yield Result("import and export: peak MB", max(streaming), "< 1000", size=LARGE)
    for name, result in large.items():
        if (name == "etl --full" or "reader" in name) and (name, PAPER) in found:
            target = "<= 12" if name == "etl --full" else "<= 1.5"
            growth = result.value / found[name, PAPER].value
            yield Result(f"{name}: times that at the paper's size", growth, target, size=LARGE)


def _import(trial: Trial) -> Iterator[Result]:
    """The suite import_speed has the baseline, and texts that vary."""
    path = trial.service.settings.home / "posts.csv"
    end = trial.today - 3 * DAY
    start = end - DAYS * DAY
    posts = synthetic.make_posts(list(trial.pages), SIZES[trial.size].posts, start, end)
    synthetic.write_export(path, trial.pages, posts)
    usage = trial.run(f"import|posts|{path}|--covers|{start:%F}..{end - DAY:%F}")
    path.unlink()
    with trial.service.engine.begin() as conn:
        set_state(conn, "simulated", "true")
    yield usage.result("import posts", trial.size)


def _etl(trial: Trial) -> Iterator[Result]:
    for days_ago in (3, 2):
        trial.add_day(days_ago)
    synthetic.settle_down(trial.service)
    yield trial.row("etl|--full")
    synthetic.settle_down(trial.service)
    # From Monday to Wednesday, the posts that settle are last week's.
    for name, settling in ((NIGHT, 1), (NIGHT_AFTER_MONDAY, 2 + trial.today.weekday())):
        usages = []
        for _ in range(3):
            for days_ago in {1, settling}:
                trial.add_day(days_ago)
            usages.append(trial.run("etl"))
        _, middle, _ = sorted(usages, key=lambda usage: usage.seconds)
        yield middle.result(name, trial.size)


def _reading(trial: Trial) -> Iterator[Result]:
    scanned = []
    for name, seconds, tables in time_queries(trial.service):
        scanned += tables
        yield Result(f"query: {name}", seconds, size=trial.size)
    yield Result("queries: large tables read without an index", len(scanned), "= 0", size=trial.size)
    yield from (Result(name, seconds, size=trial.size) for name, seconds in time_pages(trial.service))
    yield trial.row("export|posts|-o|posts.csv", [*PANDAS, "export", "theirs.csv"])
    for command in (
        "export|posts|-o|posts.parquet",
        "export|panel|-o|panel.dta",
        "--help",
        "pages",
        "pages|missing",
        "analyst-login",
        "models",
        "import|list",
        "sql|TABLE estimates",
        f"features|--country|DE|--end|{trial.today:%F}",
        "validate|--since|2024-01-01",
        "fit|--anchored|--from|posts",
        "snapshot|frozen",
        "reproduce|frozen",
    ):
        yield trial.row(command)
    yield run_measured([*BAROMETER, "status"], environment(trial.service), fine=(0, 1)).result("status", trial.size)


def _upkeep(trial: Trial) -> Iterator[Result]:
    service = trial.service
    clock = SimulatedClock(datetime.now(UTC), 1)
    site = simulated_site(service.pages(named=["cdu"]), clock, 2 * DAY, DAY)
    with serve(site.answer) as url:
        stand_in = {"facebook_url": url, "facebook_seconds_per_load": 0, "browser_scroll_wait": 1, "countries": "MT"}
        for command in (
            "collect|--page|cdu",
            "doctor|--page|cdu",
            f"backfill|--page|cdu|--since|{trial.today - DAY:%F}",
        ):
            yield trial.row(command, **stand_in)
        for workers, command in enumerate(("serve", "run")):
            env = environment(service, port=(port := free_port()), **stand_in)
            usage = run_measured([*BAROMETER, command], env, until=partial(_answers, port, workers))
            yield usage.result(f"{command}, until it answers and has stopped", trial.size)
    yield trial.row("reparse")
    for kind, table in SMALL_IMPORTS.items():
        (service.settings.home / f"{kind}.csv").write_text(table)
        yield trial.row(f"import|{kind}|{kind}.csv")
    yield trial.row("forget-people|--yes")
    yield trial.row("backup|backup.dump")
    with scratch_service() as target:
        file = service.settings.home / "backup.dump"
        yield run_measured([*BAROMETER, "restore", file], environment(target)).result("restore", trial.size)
        if trial.size == PAPER:
            differing = core_digests(service.engine).items() ^ core_digests(target.engine).items()
            yield Result("restore: core tables that differ", len(differing), "= 0", size=trial.size)


def _answers(port: int, workers: int) -> bool:
    try:
        return f"barometer_workers {workers}" in httpx.get(f"http://127.0.0.1:{port}/metrics").text
    except httpx.TransportError:
        return False


def _opinions(trial: Trial) -> Iterator[Result]:
    """All the posts have one text, so this times what comes on top of the encoder."""
    trial.run("etl")
    yield trial.row("opinion|score|--since|2000-01-01")
    trial.add_day(1)
    yield trial.run("etl").result("etl, after a day, with opinion series", trial.size)


def _undo(trial: Trial) -> Iterator[Result]:
    with trial.service.engine.connect() as conn:
        first = run(conn, "SELECT min(batch_id) FROM core.readings").scalar()
    yield trial.run(f"import|undo|{first}").result("import undo, of all the posts", trial.size)


STAGES = {"import": _import, "etl": _etl, "reading": _reading, "upkeep": _upkeep, "opinions": _opinions, "undo": _undo}
