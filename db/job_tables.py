"""Procrastinate's tables, in the schema `queue`.

What is due follows from our own tables, so jobs are disposable: when Procrastinate's schema changes,
it is installed afresh and needs none of its migrations.
"""

import hashlib
from importlib.metadata import distribution

from sqlalchemy import Connection

from db.connection import run

_SCHEMA = distribution("procrastinate").locate_file("procrastinate/sql/schema.sql").read_text()
_DROP = """
DO $$ DECLARE item record; BEGIN
    FOR item IN
        SELECT 1 AS turn, 'FUNCTION ' || oid::regprocedure AS name FROM pg_proc
        WHERE pronamespace = 'queue'::regnamespace AND proname LIKE 'procrastinate%'
        UNION ALL SELECT 2, 'TABLE ' || tablename FROM pg_tables
        WHERE schemaname = 'queue' AND tablename LIKE 'procrastinate%'
        UNION ALL SELECT 3, 'TYPE ' || typname FROM pg_type
        WHERE typnamespace = 'queue'::regnamespace AND typname LIKE 'procrastinate%'
        ORDER BY turn
    LOOP EXECUTE 'DROP ' || regexp_replace(item.name, ' ', ' IF EXISTS ') || ' CASCADE'; END LOOP;
END $$;
"""


def digest() -> str:
    return hashlib.sha256(_SCHEMA.encode()).hexdigest()


def install(conn: Connection) -> None:
    run(conn, f"SET LOCAL search_path = queue; {_DROP} {_SCHEMA}; SET LOCAL search_path TO DEFAULT")
