import csv
import gc
import io
import itertools
import os
import shutil
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import pytest
import typer.main
from hypothesis import HealthCheck, settings

from barometer.cli import main
from barometer.service import Service
from barometer.settings import Settings
from barometer.texts import has_extra
from benchmarks.harness import OUTSIDE_SERVICES
from collector.platforms.facebook.browser import Browser
from collector.platforms.facebook.chromium import BrowserOptions
from collector.platforms.facebook.platform import FACEBOOK
from collector.platforms.facebook.visits import BrowserVisitor
from collector.simulator.clock import SimulatedClock
from collector.simulator.open_platforms import OpenSite
from collector.simulator.server import serve
from collector.simulator.site import Site
from collector.visiting.budget import Budget
from collector.visiting.fetcher import Fetcher
from db.admin.server import PrivateServer
from db.connection import connect, run
from etl.estimate import due_weeks
from tests.lending import Browsers
from tests.samples import NOW, SHARED

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
REAL_FIRST_WEEK = due_weeks.FIRST_WEEK
MEMORY_DISK = Path("/dev/shm")
_numbers = itertools.count()
gc.set_threshold(100_000)  # as our commands do
typer.main.get_command = cache(typer.main.get_command)  # or each call would inspect all the commands again


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """Nothing of the developer's is read, and no default address can be reached by mistake."""
    for name in [name for name in os.environ if name.startswith("BAROMETER_") and "BROWSER" not in name]:
        monkeypatch.delenv(name)
    for service in OUTSIDE_SERVICES:
        monkeypatch.setenv(f"BAROMETER_{service.upper()}_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("BAROMETER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BAROMETER_FACEBOOK_SECONDS_PER_LOAD", "0")
    monkeypatch.setenv("BAROMETER_BROWSER_SCROLL_WAIT", "0.6")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared():
    if not SHARED.exists():
        pytest.skip("the real captures and data sets (../shared/data) are not here")
    return SHARED


@pytest.fixture
def short_home():
    """pytest's own folders are too long for a socket, and closed to PostgreSQL's user."""
    home = Path(tempfile.mkdtemp(prefix="pb", dir="/tmp"))
    home.chmod(0o711)
    yield home
    PrivateServer(home).stop("immediate")
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def _short_history():
    """Twelve years of 28 countries' weeks would be most of every test's database, and of every ETL run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(due_weeks, "FIRST_WEEK", date(2025, 6, 30))
        yield


@pytest.fixture
def whole_history(service, monkeypatch):
    """The weekly estimates since 2014, as a real installation has them."""
    monkeypatch.setattr(due_weeks, "FIRST_WEEK", REAL_FIRST_WEEK)
    service.run_etl()


@pytest.fixture(scope="session")
def cluster(_short_history):
    """Each test copies a database of a thousand files, which is quicker in memory."""
    has_room = MEMORY_DISK.exists() and shutil.disk_usage(MEMORY_DISK).free > 4 * 2**30
    home = Path(tempfile.mkdtemp(prefix="pb", dir=MEMORY_DISK if has_room else "/tmp"))
    home.chmod(0o711)
    service = Service(Settings(_env_file=None, home=home, database_url=None), SimulatedClock(NOW))
    try:
        with service.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as conn:
            run(conn, "VACUUM FREEZE")  # or each copy would check every row's transaction again
        service.engine.dispose()
        admin = connect(service.server.url("postgres")).execution_options(isolation_level="AUTOCOMMIT")
        with admin.connect() as conn:
            run(conn, "ALTER SYSTEM SET fsync = off")
            run(conn, "ALTER SYSTEM SET full_page_writes = off")
            run(conn, "ALTER SYSTEM SET autovacuum = off")
            run(conn, "SELECT pg_reload_conf()")
            yield service.server, conn
    finally:
        service.server.stop("immediate")
        shutil.rmtree(home)


@pytest.fixture
def new_database(cluster):
    server, admin = cluster
    names = []

    def create(template="barometer"):
        names.append(f"test{next(_numbers)}")
        run(admin, f"CREATE DATABASE {names[-1]} TEMPLATE {template} STRATEGY FILE_COPY")
        return server.url(names[-1]).render_as_string()

    yield create
    for name in names:
        run(admin, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def clock():
    return SimulatedClock(NOW)


@pytest.fixture
def service(new_database, monkeypatch, clock):
    """On a database of its own, which the command line uses too."""
    monkeypatch.setenv("BAROMETER_DATABASE_URL", new_database())
    monkeypatch.setattr("barometer.service.SystemClock", lambda: clock)
    monkeypatch.setattr("barometer.service.connect", cache(connect))  # a new session has to read the catalog again
    service = Service()
    yield service
    if engine := vars(service).get("engine"):
        engine.dispose()  # or dropping the database waits for its sessions to be ended


@pytest.fixture
def sql(service):
    def query(statement, **values):
        with service.engine.begin() as conn:
            result = run(conn, statement, **values)
            return [tuple(row) for row in result] if result.returns_rows else None

    return query


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def cli(monkeypatch, capsys):
    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["barometer", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        finished = Finished(stop.value.code or 0, *capsys.readouterr())
        assert finished.status == status, finished
        return finished

    return call


@pytest.fixture(scope="session")
def stand_in():
    """One server and one browser for all tests; each test puts its own answers behind them."""
    current = {}
    with (
        serve(lambda *request: current["answer"](*request)) as url,
        closing(Browser(BrowserOptions(url, timeout=5, scroll_wait=0.6))) as browser,
    ):
        yield current, url, browser


@pytest.fixture(scope="session")
def _browsers():
    with closing(Browsers()) as browsers:
        yield browsers


@pytest.fixture
def site(stand_in, _browsers, clock, monkeypatch):
    current, url, _ = stand_in
    monkeypatch.setattr("collector.platforms.facebook.browser.Browser", _browsers.lend)
    site = Site(clock)
    current["answer"] = site.answer
    monkeypatch.setenv("BAROMETER_FACEBOOK_URL", url)
    return site


@pytest.fixture
def visitor(site, service, stand_in, clock):
    return BrowserVisitor(Fetcher(Budget(service.engine, clock, "facebook", 15), FACEBOOK), stand_in[2])


@pytest.fixture
def open_site(service, clock, monkeypatch):
    """Bluesky and Mastodon. A test can put its own `answer` in place of the site's."""
    site = OpenSite(clock)
    with serve(lambda *request: site.answer(*request)) as url:
        for platform in ("BLUESKY", "MASTODON"):
            monkeypatch.setenv(f"BAROMETER_{platform}_URL", url)
        yield site


@pytest.fixture
def text_extra():
    if not has_extra():
        pytest.skip("the extra `text` is not installed")


@pytest.fixture(scope="session")
def _small_models(tmp_path_factory):
    from tests.small_models import save_small_models

    return save_small_models(tmp_path_factory.mktemp("models"))


@pytest.fixture
def small_models(text_extra, request, monkeypatch):
    """An encoder and a classifier with random weights, which are quick to prepare."""
    from tests.small_models import compile_here

    folder = request.getfixturevalue("_small_models")
    monkeypatch.setattr("etl.text.encoder._compile", compile_here)
    monkeypatch.setenv("BAROMETER_ENCODER", str(folder / "encoder"))
    monkeypatch.setenv("BAROMETER_MODEL_CACHE", str(folder / "cache"))
    return folder
