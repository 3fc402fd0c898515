"""Importing a file of parties or elections, whichever kind it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from sqlalchemy import Connection

from collector.fetching import LARGEST_REPLY
from collector.imports.small_tables import Spelling, read_small_table
from collector.reference import parlgov, user_elections, user_parties
from collector.reference.directory import Directory
from collector.reference.store import Facts, store_facts
from db.connection import run
from db.errors import BarometerError, InputError


@dataclass(frozen=True)
class ReferenceOptions:
    now: datetime
    spelling: Spelling
    countries: Sequence[str] = ()  # to take from a data set; by default, those that we already have
    add_parties: bool = False


def import_parties(conn: Connection, path: Path, options: ReferenceOptions) -> list[str]:
    table = read_small_table(path, [parlgov.COLUMNS, user_parties.COLUMNS], options.spelling)
    if not parlgov.is_parlgov(table):
        return user_parties.import_user_parties(conn, table, options.now)
    facts = parlgov.read_parlgov(table, _countries(conn, options))
    store_facts(conn, facts, "dataset")
    return [_summary(facts)]


def import_elections(conn: Connection, path: Path, options: ReferenceOptions) -> list[str]:
    table = read_small_table(path, [parlgov.COLUMNS, user_elections.COLUMNS], options.spelling)
    if parlgov.is_parlgov(table):
        facts = parlgov.read_parlgov(table, _countries(conn, options))
        store_facts(conn, facts, "dataset")
        return [_summary(facts)]
    facts = user_elections.read_user_elections(
        table, Directory(conn), options.now.date(), add_parties=options.add_parties
    )
    store_facts(conn, facts, "user")
    return [*(f"{party.country} {party.name}: new party" for party in facts.parties.values()), _summary(facts)]


@contextmanager
def downloaded(url: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "download.csv"
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=60) as reply, path.open("wb") as file:
                reply.raise_for_status()
                for chunk in reply.iter_bytes():
                    file.write(chunk)
                    if file.tell() > LARGEST_REPLY:
                        raise InputError(f"{url} is over {LARGEST_REPLY >> 20} MB, too large for a reference table.")
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise BarometerError(f"Could not download {url} ({cause}). Save the file and give its path.") from None
        yield path


def _countries(conn: Connection, options: ReferenceOptions) -> Sequence[str]:
    return options.countries or run(conn, "SELECT country FROM core.countries").scalars().all()


def _summary(facts: Facts) -> str:
    placed = len({position.key for position in facts.positions if position.left_right is not None})
    return f"{len(facts.parties)} parties, {placed} positions and {len(facts.elections)} elections imported"
