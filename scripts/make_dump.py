"""Writes the small backup of simulated data that later releases' migrations are tested against."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from barometer.cli.rounds import collect_and_report
from barometer.demo.methods import add_races, collect_open_platforms
from barometer.demo.running import fill_with_history, simulated_site
from benchmarks.harness import scratch_service
from collector.simulator.clock import SimulatedClock
from collector.simulator.server import serve
from db.admin.backup import backup
from db.connection import run
from db.migrate import REVISIONS

# The rows that the text methods keep, without the models that would take minutes to make them.
TEXT_ROWS = """
INSERT INTO core.keywords (name, keyword) VALUES ('simulated', 'post');
INSERT INTO core.hashtags (platform, tag, server) VALUES ('mastodon', 'simulated', 'server.example');
INSERT INTO core.tag_posts VALUES (1, 'server.example/1', 1, '2026-08-01', 'A simulated post.', false, 10, 20);
INSERT INTO core.news_articles (url, key, outcome, headline, tags)
VALUES ('https://daily.example/a', md5('https://daily.example/a')::uuid, 'ok', 'A simulated headline', '["Tag"]');
INSERT INTO core.news_days VALUES (1, '2026-08-01');
INSERT INTO core.news_visits VALUES (1, '2026-08-01', 1, 30);
INSERT INTO results.text_scores VALUES (md5('A simulated post.')::uuid, 'simulated', 0.5, 0.1, 0.2, 0.3)
"""
# Two countries' results keep the file small.
RESULTS_BY_COUNTRY = """
SELECT table_name FROM information_schema.columns WHERE table_schema = 'results' AND column_name = 'country'
"""

if __name__ == "__main__":
    clock = SimulatedClock(datetime(2026, 8, 10, 12, tzinfo=UTC))
    with scratch_service(clock, browser_scroll_wait=1) as service:
        site = simulated_site(pages := service.pages(["MT"]), clock, timedelta(days=1), timedelta(days=3))
        fill_with_history(service, site, pages, timedelta(weeks=5))
        with serve(site.answer) as url:
            service.settings.facebook_url = url
            collect_and_report(service, pages)
        collect_open_platforms(service, clock, "AT")
        add_races(service, clock.now())
        with service.engine.begin() as conn:
            run(conn, TEXT_ROWS)
        service.run_etl(snapshot="kept")
        with service.engine.begin() as conn:
            for table in run(conn, RESULTS_BY_COUNTRY).scalars().all():
                run(conn, f"DELETE FROM results.{table} WHERE country NOT IN ('AT', 'MT')")
        backup(service.engine, Path(__file__).parent.parent / "tests" / "dumps" / f"{REVISIONS[-1]}.dump")
