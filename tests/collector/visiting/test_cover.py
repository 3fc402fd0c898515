"""The recording of feeds, on a platform of the test's own whose evidence is a list of times."""

from dataclasses import replace
from datetime import datetime

import pytest

from collector.pages import load_page
from collector.platforms.facebook.platform import FACEBOOK
from collector.visiting.evidence import pack
from collector.visiting.order import SECOND, prove
from collector.visiting.reading import Reading
from collector.visiting.recording import record
from collector.visiting.reparse import find_batches, reparse
from db import writer
from db.records import Batch, Interval, Post
from tests.samples import DAY, LABOUR, NOW, page_of, write


def read(batch, evidence, account_ids=()):
    times = list(map(datetime.fromisoformat, evidence["times"]))
    posts = [Post(post_id=str(int(time.timestamp())), published_at=time, url=f"/{time}", reactions=1) for time in times]
    reading = Reading(posts=posts, order=times, has_more=True)
    prove(reading)
    return reading


class Feed:
    """Its times are days after NOW."""

    def __init__(self, service):
        self.engine = service.engine
        self.page_id = page_of(service, LABOUR).page_id

    def visit(self, day, shown, route="page", *, as_released=False):
        batch = Batch(platform="facebook", source="test", route=route, started_at=NOW + day * DAY, page_id=self.page_id)
        evidence = {"status": 200, "times": [(NOW + days * DAY).isoformat() for days in shown]}
        reading = read(batch, evidence)
        if as_released:
            # Release 0.2.0 took all as covered from the last entry on, and never took cover back.
            with self.engine.begin() as conn:
                batch_id = writer.open_batch(conn, batch)
                conn.exec_driver_sql("INSERT INTO core.evidence VALUES (%s, %s)", (batch_id, pack(evidence)))
                posts = writer.post_frame(reading.posts, self.page_id, batch.started_at)
                writer.store_posts(conn, batch_id, batch, posts)
                start = reading.order[-1] + SECOND
                claim = Interval(page_id=self.page_id, start=start, end=batch.started_at, basis="observed")
                return writer.store_interval(conn, batch_id, claim)
        with self.engine.begin() as conn:
            return record(conn, batch, load_page(conn, self.page_id), reading, pack(evidence))

    def reparse(self):
        with self.engine.connect() as conn:
            batch_ids = find_batches(conn, [self.page_id])
        return sum(reparse(self.engine, {"facebook": replace(FACEBOOK, parse=read)}, batch_ids))

    @property
    def covered(self):
        with self.engine.connect() as conn:
            spans = conn.exec_driver_sql(
                "SELECT lower(span), upper(span) FROM core.pages, unnest(covered) span WHERE page_id = %s",
                (self.page_id,),
            )
            return [tuple(round((time - NOW) / DAY, 2) for time in span) for span in spans]


@pytest.fixture
def feed(service, monkeypatch):
    monkeypatch.setattr("collector.visiting.fetcher._proves_owner", lambda *_: True)
    return Feed(service)


def test_an_old_post_on_its_own_covers_nothing(feed):
    feed.visit(0, [-400])
    assert "nothing new since" in feed.visit(1, [-400]).doubt
    assert feed.covered == []
    feed.visit(2, [1.5, 1, 0.5])
    assert "lacks a newer post" in feed.visit(3, [-400, -410, -420]).doubt
    assert feed.covered == [(1, 2)]
    assert "out of order" in feed.visit(3.2, [-420, -410, -400, 1.5]).doubt
    feed.visit(3.5, [1.5])
    feed.visit(4, [3.75])
    assert feed.covered == [(1, 3.5), (3.75, 4)]
    assert feed.reparse() == 0


def test_a_frozen_feed_loses_its_cover_and_a_thaw_restores_what_it_shows(feed):
    frozen = [0, -1, -2, -3, -4]
    for day in (0.5, 2.5):
        feed.visit(day, frozen)
    assert feed.covered == [(-3, 2.5)]
    for day in (4, 20):
        assert feed.visit(day, frozen).doubt
    assert feed.covered == [(-3, 0)]
    feed.visit(21, [20, 19, 18])
    assert feed.covered == [(-3, 0), (19, 21)]
    assert feed.reparse() == 0


def test_a_slow_clock_does_not_make_an_old_post_the_newest(feed):
    feed.visit(0, [-1, -2, -3, -31])
    covered = feed.covered
    assert "lacks a newer post" in feed.visit(-30, [-31]).doubt
    assert feed.covered == covered


def test_gaps_do_not_make_a_page_seem_quiet_and_real_pauses_do(feed):
    for day in (-120, -80, -40):
        feed.visit(day, [day - 0.5])
    assert "unlike the page" in feed.visit(8, [0, -1, -2]).doubt
    assert feed.visit(108, [100, 90, 80, 70, 60, 50]).doubt is None


def test_a_sample_does_not_make_a_page_seem_quiet(feed, cli):
    rows = [f"{LABOUR},{10**12 + n},{NOW - 10 * n * DAY:%FT%TZ},1" for n in range(1, 21)]
    cli("import", "posts", write("best.csv", "\n".join(["page,post_id,published_at,reactions", *rows])), "--sample")
    assert "unlike the page" in feed.visit(8, [0, -1, -2, -3, -4]).doubt
    assert feed.covered == [(-3, 0)]


def test_a_second_route_vouches_for_a_quiet_page_but_not_for_ever(feed):
    quiet = [0, -1, -2]
    feed.visit(1, quiet)
    assert feed.visit(4, quiet).doubt
    assert feed.visit(4, quiet, "plugin").doubt is None
    assert feed.visit(5, quiet).doubt is None
    assert feed.covered == [(-1, 5)]
    assert feed.visit(8, quiet).doubt and feed.visit(8, quiet, "plugin").doubt
    assert feed.covered == [(-1, 0)]
    feed.visit(9, [8.5, *quiet])
    assert feed.covered == [(-1, 9)]
    assert feed.reparse() == 0


def test_a_post_that_turns_up_disproves_the_cover_around_it(feed):
    feed.visit(2, [0, -1, -2])
    feed.visit(2.5, [2.2, 1.5, 1], "plugin")
    assert feed.covered == [(-1, 0), (1.5, 2.5)]
    assert feed.reparse() == 0
    assert feed.covered == [(-1, 0), (1.5, 2.5)]


def test_reparse_repairs_what_the_last_release_stored(feed):
    feed.visit(0, [-1, -2, -3, -400], as_released=True)
    for day in (1, 10, 20):
        feed.visit(day, [-1, -2, -3], as_released=True)
    feed.visit(21, [20.5, 19.5, 18.5], as_released=True)
    assert feed.covered == [(-400, 21)]
    assert feed.reparse() == 5
    assert feed.covered == [(-3, -1), (19.5, 21)]
    assert feed.reparse() == 0
