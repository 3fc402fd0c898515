import re

from fastapi.testclient import TestClient

from barometer.daemon.http import make_app
from barometer.demo import running
from barometer.demo.running import fill_with_history
from collector.simulator.site import Site
from tests.samples import DAY

SECTIONS = ["/compare", "/posts", "/leaderboards", "/statistics", "/networks", "/races", "/opinion", "/news", "/method"]
CHARTED = ["/", "/country/DE", "/posts?q=climate", "/statistics", "/networks", "/races", "/opinion", "/news"]


def fill_two_countries(service, site, pages, length):
    kept = [(page, twin) for page, twin in zip(pages, site.pages, strict=True) if page.country in ("AT", "DE")]
    fill_with_history(service, Site(site.clock, [twin for _, twin in kept]), [page for page, _ in kept], length)


def test_the_demo_collects_rereads_estimates_and_fills_every_section(cli, short_home, monkeypatch):
    pages = {}

    def read_the_site(service):
        client = TestClient(make_app(service))
        for path in (*CHARTED, "/leaderboards?board=leaders", "/searches/housing.atom"):
            pages[path] = client.get(path).raise_for_status().text

    monkeypatch.setenv("BAROMETER_HOME", str(short_home))
    monkeypatch.setattr(running, "HISTORY", 210 * DAY)
    monkeypatch.setattr(running, "fill_with_history", fill_two_countries)
    monkeypatch.setattr(running, "serve_until_stopped", read_the_site)
    finished = cli("demo")
    assert "SIMULATED" in finished.err
    assert "sozialdemokratie,ok" in finished.out and "unknown_layout" not in finished.out
    assert re.search(r"AT,[\d-]+,support-ideology,ideology,[\d.,]+polls", finished.out)
    assert "I1-refit-yearly,ideology,5." in finished.out
    assert not (short_home / "postgres").exists()

    assert all("SIMULATED" in page for page in pages.values())
    assert all(f'href="{section}"' in pages["/"] for section in SECTIONS)
    assert [path for path in CHARTED if 'class="plot"' not in pages[path]] == []
    assert 'class="empty"' not in pages["/"] + pages["/country/DE"]
    assert "changed by more than noise" in pages["/"]
    assert "Simulated leader 1" in pages["/leaderboards?board=leaders"]
