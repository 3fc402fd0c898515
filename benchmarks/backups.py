"""A backup at the paper's size, restored into an empty database."""

from collections.abc import Iterator

from sqlalchemy import Engine

from benchmarks import synthetic
from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from db.connection import run


def core_digests(engine: Engine) -> dict[str, tuple]:
    with engine.connect() as conn:
        tables = run(conn, "SELECT tablename FROM pg_tables WHERE schemaname = 'core'").scalars().all()
        digest = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM core.{} t"
        return {table: tuple(run(conn, digest.format(table)).one()) for table in tables}


def measure() -> Iterator[Result]:
    with scratch_service() as source, scratch_service() as target:
        page_ids = [page_id for page_id, _ in synthetic.choose_pages(source, synthetic.PAPER_PARTIES)]
        synthetic.load(source, page_ids, synthetic.PAPER_POSTS)
        source.run_etl()
        file = source.settings.home / "backup.dump"
        yield Result(
            "backup, 530,000 posts: seconds", run_measured([*BAROMETER, "backup", file], environment(source)).seconds
        )
        yield Result("restore: seconds", run_measured([*BAROMETER, "restore", file], environment(target)).seconds)
        differing = core_digests(source.engine).items() ^ core_digests(target.engine).items()
        yield Result("restore: core tables that differ", len(differing), "= 0")
