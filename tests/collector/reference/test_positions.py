from datetime import date

import orjson
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from collector.reference.user_positions import FIELDS, as_positions, columns
from collector.tables.reading import read_table
from collector.tables.spelling import Spelling
from db.errors import InputError
from etl.ballots import election_values
from etl.estimate.inputs.ballots import earlier_ballots
from etl.reference import load_reference, thaw_reference
from tests.samples import write

PLACEMENTS = "SELECT * FROM core.placements ORDER BY 1, 2, 3, 4"
BALLOTS = """SELECT country, date, type, party, vote_share, left_right FROM analytics.votes
             WHERE date >= '2004-06-01' ORDER BY 1, 2, 3, 4, 5"""


def position(reference, key, day):
    rows = reference.parties.filter(key=key).select("party_id", day=pl.lit(date.fromisoformat(day)))
    return reference.place(rows, "day")["left_right"].item()


def test_the_default_set_follows_the_experts(conn, rows):
    reference = load_reference(conn, "extended")
    ekre = [position(reference, "417", day) for day in ("1990-01-01", "2011-03-06", "2015-03-01", "2027-01-04")]
    assert ekre == [4.2, 4.0, 8.46, 8.95]  # the People's Union became EKRE in 2012
    assert position(reference, "921", "2021-12-30") == pytest.approx((8.33 + 8.61) / 2, abs=0.001)
    assert position(reference.on_dimension("galtan"), "921", "2027-01-04") == 9.28
    assert position(reference.from_set("parlgov"), "417", "2027-01-04") == 4.5812
    assert position(reference.from_set("parlgov_first"), "417", "2027-01-04") == pytest.approx(4.7112)
    assert rows("SELECT source, expert, date, position FROM analytics.positions WHERE party = 'JA21'") == [
        ("parlgov_calibrated", False, None, 8.4364)
    ]
    assert rows("SELECT 1 FROM analytics.positions GROUP BY party_id, dimension, date HAVING count(*) > 1") == []
    assert rows("SELECT 1 FROM analytics.positions WHERE position NOT BETWEEN 0 AND 10") == []
    in_sql = rows("SELECT left_right FROM analytics.votes ORDER BY date, type, party_id")
    in_etl = reference.place(reference.votes, "date").sort("date", "type", "party_id")["left_right"]
    assert [value for (value,) in in_sql] == pytest.approx(in_etl.to_list(), abs=1e-6)

    frozen = orjson.loads(orjson.dumps(reference.freeze()))
    thawed = thaw_reference("extended", frozen)
    assert_frame_equal(thawed.on_dimension("economic").positions, reference.on_dimension("economic").positions)
    steps = [{"party_id": 1, "valid_from": day, "left_right": n} for n, day in enumerate(["0001-01-01", "2024-01-01"])]
    old = thaw_reference("extended", {"parties": [{"party_id": 1, "key": "x"}], "positions": steps})
    assert [position(old, "x", day) for day in ("2023-12-31", "2024-01-01")] == [0, 1]


def test_a_users_values_on_any_dimension_and_taking_them_back(conn, load, rows):
    before = rows(PLACEMENTS)
    load("positions", "country,name,left_right,GAL-TAN,position_from\nEE,EKRE,9.5,,2020-01-01\nFR,RN,,7,\n")
    load("positions", "country,party,dimension,position\nIT,Lega,Immigration,6\n")
    reference = load_reference(conn, "extended")
    assert [position(reference, "417", day) for day in ("2019-07-01", "2020-01-01")] == [8.46, 9.5]
    assert rows("SELECT galtan, position_source FROM analytics.parties WHERE short_name = 'RN' AND country = 'FR'") == [
        (7, "ches")
    ]
    assert position(reference.on_dimension("immigration"), "1436", "2001-01-01") == 6
    assert position(reference.from_set("parlgov"), "417", "2027-01-04") == 4.5812
    load(
        "positions", "country,name,left_right,galtan,immigration\nEE,EKRE,default,,\nFR,RN,,default,\nIT,LN,,,Default\n"
    )
    assert rows(PLACEMENTS) == before


def test_a_later_wave_is_matched_by_id_and_name(conn, load):
    wave = "party_id,party,lrgen,eu_position\n2209,EKRE,9.95,1\n311,Newcomer,9,7\n399,Volt,4,7\n"
    with pytest.raises(InputError, match="--year"):
        load("positions", wave)
    report = load("positions", write("CHES_2026_v1.csv", wave))
    assert "CHES 2026" in report and "DE Newcomer (2026)" in report
    reference = load_reference(conn, "extended")
    assert position(reference, "417", "2025-07-01") == pytest.approx(9.45)
    assert position(reference, "DE-bsw", "2027-01-01") == position(reference, "DE-bsw", "2024-07-01") < 4
    assert position(reference.on_dimension("european_integration"), "DE-volt", "2027-01-01") == 10


def anchors(conn):
    """What the ballots tell a model, in each country and month since 2008."""
    reference = load_reference(conn, "extended")
    months = pl.date_range(date(2008, 1, 1), date(2027, 1, 1), "1mo", eager=True).to_frame("end")
    periods = reference.parties.select("country").unique().join(months, how="cross")
    return earlier_ballots(election_values(reference), periods, "ideology").sort("country", "end")


def test_importing_our_own_sources_changes_nothing(conn, load, rows, shared):
    anchors_before = anchors(conn)
    ours = "SELECT * FROM core.placements WHERE party_id <= %(last)s ORDER BY 1, 2, 3, 4"
    [(last,)] = rows("SELECT max(party_id) FROM core.parties")
    before = rows(ours, last=last), rows(BALLOTS)
    for name in ("1999-2019_CHES_dataset_means_v3.csv", "CHES2019V3.csv", "CHES_2024_final_v2.csv"):
        load("positions", shared / "positions" / name)
    assert "IT 2022-09-25: kept our corrected result" in load(
        "elections", shared / "parlgov_2023" / "view_election.csv"
    )
    load("elections", shared / "elections" / "ppeg_national_2014_2025.csv")
    for name in ("el", "hu", "lt", "pl"):
        load("elections", shared / "elections" / "ep2024" / f"results-parties-{name}.csv")
    assert set(rows(BALLOTS)) ^ set(before[1]) == set()
    assert set(rows(ours, last=last)) ^ set(before[0]) == set()
    assert_frame_equal(anchors(conn), anchors_before)


@pytest.mark.parametrize(
    "text",
    [
        "country,name,galtan,date\nEE,EKRE,9,2025-01-15\n",
        "country,name,dimension,left_right,valid_from\nEE,EKRE,galtan,9,2025-01-15\n",
        "country,name,dimension,value,date\nEE,EKRE,GAL/TAN,9,2025-01-15\n",
        "country,name,left_right,dimension,position,year,date\nEE,EKRE,3,galtan,9,2025,2025-01-15\n",
    ],
)
def test_tables_of_the_same_position_read_alike(text):
    table = as_positions(read_table(write("p.csv", text), FIELDS, Spelling()))
    [row] = table.rows(*columns(table))
    assert (row["dimension"] or "galtan", row["galtan"] or row["left_right"]) == ("galtan", 9)
    assert row["position_from"] == date(2025, 1, 15)
    assert "date" not in table.unread


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,dimension,position\nRN,galtan,8\nRN,,3\n", "row 3: dimension is empty; write one of left_right"),
        ("name,dimension,mean\nRN,galtan,8\n", "no column position; its columns are name, dimension, mean"),
        ("name,galtan,year\nRN,8,2025\n", "add a column position_from"),
    ],
)
def test_a_position_of_unclear_meaning_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        as_positions(read_table(write("p.csv", text), FIELDS, Spelling()))
