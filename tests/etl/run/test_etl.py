import random

import pytest

from db import writer
from etl.estimate.registry import builtin_models
from etl.features import loading, source
from etl.run import pipeline
from tests.samples import DAY, HOUR, LABOUR, MONDAY, NATIONALIST, daily, post, store

MONTH = (MONDAY, MONDAY + 28 * DAY)
I1 = "FROM analytics.estimates WHERE model = 'I1-refit-yearly' AND week = '2022-05-23'"


def results(sql):
    return {
        view: sql(
            f"SELECT (to_jsonb(v) - 'run_id')::text FROM analytics.{view} v WHERE country IN ('MT', 'DE') ORDER BY 1"
        )
        for view in ("party_weeks", "country_weeks", "estimates", "elections")
    }


def test_an_estimate_by_hand(service, sql):
    daily(service, LABOUR, 0, 8, comments=10)
    daily(service, NATIONALIST, 5000, 24, comments=40)
    service.run_etl()
    [(left,), (right,)] = sql(
        """SELECT left_right FROM analytics.headline_parties
           WHERE parlgov_id IN (1003, 984) AND week = '2022-05-23' ORDER BY 1"""
    )
    model = next(m for m in builtin_models("extended") if m.name == "I1-refit-yearly")
    by_posts, by_comments = (3 * left + right) / 4, (left + 4 * right) / 5
    expected = model.intercept + model.terms[0].coefficient * by_posts + model.terms[1].coefficient * by_comments
    assert sql(f"SELECT value, ewma, basis, calibrated, low, parties_missing {I1}") == [
        (pytest.approx(expected), pytest.approx(expected, abs=0.01), "facebook", False, None, "PD")
    ]
    assert sql("SELECT posts, ideology_posts FROM analytics.country_weeks WHERE week = '2022-05-23'") == [
        (28, pytest.approx(by_posts))
    ]


def test_a_lost_page_withholds_the_estimate(service, sql):
    daily(service, LABOUR, 0, 8, comments=10)
    daily(service, NATIONALIST, 5000, 24, comments=40, covers=(MONDAY, MONDAY + 14 * DAY))
    service.run_etl()
    [(value, reason, missing)] = sql(f"SELECT value, reason, parties_missing {I1}")
    assert value is None and "65%" in reason and "PN" in missing
    assert sql("SELECT coverage, posts FROM analytics.party_weeks WHERE party = 'PN' AND week = '2022-05-23'") == [
        (0, None)
    ]


def test_losing_a_small_but_extreme_party_withholds_it_too(service, sql):
    for number, handle in enumerate(["volkspartei", "sozialdemokratie", "diegruenen.at", "neosdasneueoesterreich"]):
        daily(service, handle, number * 1000, 24, comments=10)
    service.run_etl()
    [(covered, reason)] = sql(f"SELECT vote_covered, reason {I1}")
    assert covered > 65 and "more than the model's error" in reason


def test_a_party_whose_counts_vanish_is_missing(service, sql):
    daily(service, LABOUR, 0, 8, comments=10)
    store(service, NATIONALIST, [post(5000 + day, MONDAY + day * DAY) for day in range(28)], covers=MONTH)
    service.run_etl()
    assert sql(f"SELECT value, parties {I1}") == [(None, 1)]


def test_a_revised_estimate_stays_in_the_history(service, sql):
    daily(service, LABOUR, 0, 8, comments=10)
    daily(service, NATIONALIST, 5000, 24, comments=40)
    service.run_etl()
    [(first,)] = sql(f"SELECT value {I1}")
    service.run_etl(full=True)
    assert sql("SELECT * FROM analytics.estimate_history") == []
    store(service, NATIONALIST, [post(9000, MONDAY + 27 * DAY, comments=900)])
    service.run_etl()
    assert sql(f"SELECT value {I1}") != [(first,)]
    assert sql(f"SELECT value {I1}".replace("estimates", "estimate_history")) == [(first,)]


def test_only_what_was_touched_is_recomputed(service):
    daily(service, LABOUR, 0, 24, comments=10, covers=(MONDAY - 350 * DAY, MONDAY))
    daily(service, "cdu", 50_000, 24, comments=10)
    assert service.run_etl().party_weeks == 54
    assert service.run_etl().party_weeks == 0
    store(service, LABOUR, [post(90_000, MONDAY - HOUR)])
    assert service.run_etl().party_weeks == 1


def test_updates_give_the_same_rows_as_a_full_run(service, sql, clock):
    rng = random.Random(0)
    batches = []
    clock.start = MONDAY
    assert service.run_etl().full  # because the clock went back
    for step in range(14):
        clock.advance(days=rng.choice([1, 3, 20]))
        for handle in rng.sample([LABOUR, NATIONALIST, LABOUR, NATIONALIST, "cdu"], 3):
            end = clock.now() - rng.choice([0, 0, 0, 60]) * DAY
            start = end - rng.choice([2, 25]) * DAY
            posts = [
                post(
                    rng.randrange(10**9),
                    start + (end - start) * rng.random(),
                    reactions=rng.randrange(99),
                    comments=step,
                )
                for _ in range(rng.randrange(12))
            ]
            batches.append(store(service, handle, posts, clock.now(), (start, end), rng.choice("ab")))
        if step % 4 == 3:
            with service.engine.begin() as conn:
                writer.retire_batch(conn, batches.pop(rng.choice([0, -1, -2])), "withdrawn")
        assert not service.run_etl().full
        if step % 3 == 1:
            updated = results(sql)
            service.run_etl(full=True)
            assert results(sql) == updated
    assert sql("SELECT count(*) > 3 FROM analytics.estimates WHERE basis <> 'ballots'") == [(True,)]


def test_a_nightly_run_takes_most_of_the_year_from_the_published_weeks(service, sql, clock, monkeypatch):
    rng = random.Random(0)
    loaded = []
    load = loading.load_posts_and_spans

    def load_and_count(*arguments):
        posts, spans = load(*arguments)
        loaded.append(posts.height)
        return posts, spans

    for module in (loading, source):
        monkeypatch.setattr(module, "load_posts_and_spans", load_and_count)

    def publish(handle, start, end, covers):
        times = [start + (end - start) * rng.random() for _ in range((end - start).days)]
        posts = [post(rng.randrange(10**9), at, reactions=9, comments=rng.choice([None, 0, 5, 80])) for at in times]
        store(service, handle, posts, clock.now(), covers)

    clock.start = MONDAY
    for days in range(0, 500, 50):
        start, end = MONDAY - (days + 50) * DAY, MONDAY - days * DAY
        publish(LABOUR, start, end, (start + 31 * HOUR, end))
        publish(NATIONALIST, start, end, (start, end) if days < 250 else None)  # its older posts have no weeks
    service.run_etl()
    for days in (1, 6, 1, 9):
        start = clock.now()
        clock.advance(days=days)
        for handle in (LABOUR, NATIONALIST):
            publish(handle, start, clock.now(), (start, clock.now()))
        loaded.clear()
        service.run_etl()
        updated = results(sql)
        posts_read = sum(loaded)
        service.run_etl(full=True)
        assert results(sql) == updated and posts_read < loaded[-1] / 2
    assert sql("SELECT count(*) > 20 FROM analytics.estimates WHERE basis = 'blended'") == [(True,)]


def test_a_failed_run_publishes_nothing(service, sql, monkeypatch):
    daily(service, LABOUR, 0, 8, comments=10)
    service.run_etl()
    before = results(sql)
    daily(service, NATIONALIST, 5000, 24, comments=40)
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(pipeline, "update_methods", lambda *_, **__: 1 / 0)
        service.run_etl()
    assert results(sql) == before
    assert service.run_etl().party_weeks == 8


def test_data_committed_during_a_run_is_left_for_the_next(service, sql):
    daily(service, LABOUR, 0, 24, comments=10)
    service.run_etl(progress=lambda *_: store(service, LABOUR, [post(9000, MONDAY)]))
    service.run_etl()
    assert sql("SELECT sum(posts) FROM analytics.party_weeks") == [(29,)]


def test_a_change_of_source_is_a_break(service, sql):
    for week, name in ((0, "table"), (1, "table"), (3, "browser")):
        start = MONDAY + 7 * week * DAY
        store(service, LABOUR, [post(week, start, reactions=1)], covers=(start, start + 7 * DAY), source=name)
    service.run_etl()
    assert sql("SELECT series_break FROM analytics.party_weeks ORDER BY week") == [(False,)] * 3 + [(True,)]


def test_a_first_run_leaves_statistics_for_the_sites_queries(service, sql):
    analysed = sql("SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = 'results' AND attname = 'week'")
    assert {("estimates",), ("dimension_weeks",)} <= set(analysed)
