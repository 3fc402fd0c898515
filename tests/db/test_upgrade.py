"""Each file in tests/dumps is a backup of simulated data, made by the release with that format."""

import subprocess
from io import StringIO

import pytest

from db.admin.programs import find_program
from db.connection import connect, parse_url
from db.migrate import REVISIONS
from tests.samples import ROOT

DUMPS = sorted((ROOT / "tests" / "dumps").glob("*.dump"))
KEPT = ("core", "results")
REBUILT = ("core.state", "core.barometer_version", "core.touched")


def tables_in(dump):
    """Each table's columns and its rows as COPY writes them, read without the product."""
    script = subprocess.run(
        [find_program("pg_restore"), "--data-only", "-f", "-", dump], capture_output=True, check=True
    )
    for block in script.stdout.decode().split("\nCOPY ")[1:]:
        head, *rows = block.partition("\n\\.\n")[0].split("\n")
        name, columns = head.removesuffix(") FROM stdin;").split(" (")
        if name.startswith(KEPT) and name not in REBUILT and rows:
            yield name, columns, rows


def as_migrated(name, columns, rows):
    """Two migrations rename a column. 0009 drops the calibrated CHES values, now that CHES's own are built in."""
    if name == "core.positions" and "left_right" in columns:
        return columns.replace("left_right", "position"), [row for row in rows if "\tches\t" not in row]
    return columns.replace("evidence_date", "data_date"), rows


def test_the_current_format_has_its_dump():
    assert DUMPS[-1].stem == REVISIONS[-1], "make one with `python -m scripts.make_dump`"


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_an_earlier_release_opens_whole(cli, new_database, monkeypatch, dump):
    monkeypatch.setenv("BAROMETER_DATABASE_URL", url := new_database("template0"))
    cli("restore", dump)
    with connect(parse_url(url)).connect() as conn:
        for name, columns, rows in tables_in(dump):
            columns, rows = as_migrated(name, columns, rows)
            conn.connection.cursor().copy_expert(f"COPY {name} ({columns}) TO STDOUT", now := StringIO())
            assert sorted(now.getvalue().splitlines()) == sorted(rows), name
    weeks = "SELECT platform, party, week, posts, reactions_median FROM party_weeks ORDER BY 1, 2, 3"
    before = cli("sql", weeks).rows
    assert cli("etl", "--full").rows[0]["full"] == "true"
    assert cli("sql", weeks).rows == before != []
    cli("reproduce", "kept")
    cli("reparse")  # an earlier release claimed more cover than the evidence proves
    assert cli("reparse").rows[0]["changed"] == "0"
