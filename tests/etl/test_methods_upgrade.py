"""What the further methods stored in the released format opens whole, and says whether it still holds."""

import hashlib

import pytest
from alembic import command
from alembic.config import Config

from barometer.service import Service
from db.connection import connect, parse_url, run
from etl.opinion.scope import load_scope

STORED = """
INSERT INTO core.news_articles (key, outcome, headline, tags) VALUES (md5('a')::uuid, 'ok', 'A headline', '[]');
INSERT INTO core.news_days (person, day) VALUES (1, '2026-05-01');
INSERT INTO core.news_visits (person, visited_at, article_id, seconds) VALUES (1, '2026-05-01', 1, 5);
INSERT INTO results.news_topics (topic, pole, rank, headline) VALUES ('cluster_1', 'centre', 1, 'A headline');
INSERT INTO results.news_regressions (outcome, country, model, people, reason)
VALUES ('voted', 'ALL', 'chosen', 1, 'few');
INSERT INTO results.opinion_forecasts VALUES
    ('DE', 'facebook', 'mean', now(), '2026-05-01', 'bias', 'last_week_mean', true, 0.5, 0.1, 1, 2);
INSERT INTO results.opinion_periods (series, platform, period, day, voice, level, country, texts, unscored, model)
VALUES ('DE', 'facebook', 'day', '2026-04-01', 'party tone', 'country', 'DE', 1, 0, 'm');
INSERT INTO core.race_candidates (race, candidate, is_first, pvi, incumbency) VALUES ('Ohio', 'A', true, 0, 0);
INSERT INTO core.race_polls (candidate_id, date, share) VALUES (1, '2012-09-14', 40), (1, '2012-09-14', 45);
"""
OLD_INPUTS = {
    "embed": """SELECT (count(*), sum(hashtextextended(article_id || headline || tags::text, 0)))::text
                FROM core.news_articles""",
    "topics": "SELECT (1, hashint4(1), (SELECT digest FROM results.news_steps))::text",
}


@pytest.mark.parametrize(("has_vectors", "has_log"), [(True, True), (True, False), (False, True)])
def test_the_released_results_are_kept(new_database, monkeypatch, has_vectors, has_log):
    is_current = has_vectors and has_log
    monkeypatch.setenv("BAROMETER_DATABASE_URL", url := new_database("template0"))
    with connect(parse_url(url)).begin() as conn:
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", "db:migrations")
        command.upgrade(config, "0007")
        run(conn, STORED)
        setup = '{"countries": ["DE"], "since": "2026-04-01", "model": "m"}' if is_current else ""
        run(conn, "INSERT INTO core.state (key, value) VALUES ('opinion', %(setup)s)", setup=setup)
        for step, inputs in OLD_INPUTS.items():
            digest = hashlib.sha256(run(conn, inputs).scalar().encode()).hexdigest()[:16]
            run(conn, "INSERT INTO results.news_steps VALUES (%(step)s, %(d)s, '{}')", step=step, d=f"{digest} options")
        if has_vectors:
            run(conn, "INSERT INTO results.news_vectors (article_id, vector) VALUES (1, '')")
        if not has_log:
            run(conn, "DELETE FROM core.news_visits")

    with Service().engine.connect() as conn:  # its first ETL run checks each result again
        assert run(conn, "SELECT command, out_of_date FROM analytics.kept_results ORDER BY 1").all() == [
            ("news embed", not has_vectors),
            ("news regress", not is_current),
            ("news topics", not is_current),
            ("opinion forecast", True),
        ]
        assert run(conn, "SELECT count(*) FROM analytics.news_topics, analytics.news_regressions").scalar() == 1
        assert run(conn, "SELECT poll_number FROM core.race_polls ORDER BY share").scalars().all() == [1, 2]
        scope = load_scope(conn)
        assert (scope.description, scope.model, scope.nightly) == ("DE since 2026-04-01", "m", is_current)
