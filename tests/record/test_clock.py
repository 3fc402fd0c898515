"""What a wrong clock leaves behind."""

from db import writer
from db.misdating import clock_trouble, correct_fast_clock
from db.records import Batch, Interval
from tests.samples import DAY, HOUR, LABOUR, NOW, page_of, post

STATE = """SELECT (SELECT max(ends_at) FROM analytics.coverage),
                  ARRAY(SELECT settled FROM analytics.posts ORDER BY published_at)"""


def visit(service, stamped, posts):
    page_id = page_of(service, LABOUR).page_id
    batch = Batch(platform="facebook", source="browser", route="page", started_at=stamped, page_id=page_id)
    with service.engine.begin() as conn:
        batch_id = writer.open_batch(conn, batch)
        writer.store_posts(conn, batch_id, batch, writer.post_frame(posts, page_id, stamped))
        interval = Interval(page_id=page_id, start=NOW - 5 * DAY, end=stamped, basis="observed")
        writer.store_interval(conn, batch_id, interval)


def trouble(service, now):
    with service.engine.connect() as conn:
        return clock_trouble(conn, now)


def test_a_fast_round_never_counts_even_once_its_date_comes(service, sql, clock):
    visit(service, NOW - 6 * HOUR, [post(1, NOW - 4 * DAY, reactions=90)])
    assert trouble(service, NOW) is None
    visit(service, NOW + 30 * DAY, [post(1, NOW - 4 * DAY, reactions=99), post(2, NOW - HOUR, reactions=3)])
    assert "is or was wrong" in trouble(service, NOW)
    service.run_etl()
    assert "ran fast" in trouble(service, NOW)
    assert sql("SELECT max(week)::text FROM analytics.party_weeks") == [("2026-08-10",)]
    clock.advance(days=40)
    service.run_etl()
    [(covered_until, settled)] = sql(STATE)
    assert NOW - HOUR <= covered_until <= NOW and settled == [True, False]
    assert sql("SELECT max(week)::text FROM analytics.party_weeks") == [("2026-08-10",)]
    assert trouble(service, clock.now()) is None


def test_a_slow_clock_changes_nothing(service, sql):
    visit(service, NOW, [post(1, NOW - 4 * DAY, reactions=90)])
    with service.engine.begin() as conn:
        assert correct_fast_clock(conn, NOW - 30 * DAY) == 0
    assert "is behind" in trouble(service, NOW - 30 * DAY)
    assert sql(STATE) == [(NOW, [True])]


def test_a_fetch_without_reactions_settles_nothing_until_they_come(service, sql):
    chosen = "SELECT settled, reactions, comments FROM analytics.posts"
    visit(service, NOW, [post(1, NOW - 61 * HOUR, comments=7)])
    assert sql(chosen) == [(False, None, 7)]
    visit(service, NOW + HOUR, [post(1, NOW - 61 * HOUR, reactions=50, comments=8)])
    assert sql(chosen) == [(True, 50, 7)]
