import json
from datetime import date
from pathlib import Path

import pytest

from collector.polls.areas import Area
from collector.polls.reading import PollOptions, read_download, read_polls
from db.errors import InputError
from tests.collector.polls.samples import europe_elects, maltese

WIDE = "pollster,date,sample_size,Con,Lab,Others\nICM,2016-05-03,1002,38.5,33,28.5\nORB,2016-05-14,,36,,\n"
SHARES = [{"Con": 38.5, "Lab": 33}, {"Con": 36}]
GB = Area("GB")


def read(text, name="polls.csv", area=GB, **options):
    Path(name).write_text(text)
    return read_polls(Path(name), PollOptions(["BE", "DE", "GB", "LV", "MT"], area, **options))


def shares(file):
    return [json.loads(reported) for reported in file.polls["shares"]]


def test_a_file_of_europe_elects():
    rows = [("Forsa", "2024-04-15", 31, None, None, 16, 14), ("INSA", "2024-04-15", None, 23.5, 6, 0, 5)]
    file = read(europe_elects("CDU+CSU,CDU,CSU,SPD", [*rows, rows[1]]), "de (1).csv", None)
    assert file.source == "europe-elects"
    assert shares(file)[:2] == [{"CDU+CSU": 31, "SPD": 16}, {"CDU": 23.5, "CSU": 6, "SPD": 0}]
    assert file.polls.select("country", "region", "scope", "scenario").rows() == [
        ("DE", None, "national", scenario) for scenario in (1, 1, 2)
    ]


def test_the_area_comes_from_the_name_or_the_option():
    text = europe_elects("S,S!", [("SKDS", "2024-03-31", 7, 9, None)])
    assert shares(read(text, "lv.csv", None)) == [{"S": 7, "S!": 9}]
    assert read(text, "BE-VLG.csv", Area("BE")).polls["region"].to_list() == ["VLG"]
    assert read(text, "saved.csv", Area("BE", "WAL")).polls["region"].to_list() == ["WAL"]
    with pytest.raises(InputError, match="named for DE, but --country says GB"):
        read(text, "de.csv")
    with pytest.raises(InputError, match="add --country"):
        read(text, "my polls.csv", None)


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "Polls\n\nPollster;End date;N;Con;Lab;Lead;URL\n"
        "ICM;03.05.2016;1.002;38,5 %;33 %;5,5;x\nORB;14.05.2016;;36;-;;y\n",
        "pollster,date,n,Con,Lab\nICM,2016-05-03,1002,0.385,0.33\nORB,2016-05-14,,0.36,\n",
        "pollster,date,n,Con,Lab,Other,Don't know\nICM,2016-05-03,1002,30.8,26.4,22.8,20\nORB,2016-05-14,,36,,64,15\n",
        "country,pollster,date,n,party,share\nUK,ICM,2016-05-03,1002,Con,38.5\nGB,ORB,2016-05-14,,Con,36\n"
        "GB,ICM,2016-05-03,1002,Lab,33\nGB,ICM,2016-05-03,1002,Other,28.5\nDE,Forsa,2016-05-03,,SPD,21\n",
    ],
)
def test_tables_of_the_same_polls_read_alike(text):
    file = read(text)
    assert shares(file) == SHARES
    assert file.polls.select("pollster", "fieldwork_end", "sample_size").rows() == [
        ("ICM", date(2016, 5, 3), 1002),
        ("ORB", date(2016, 5, 14), None),
    ]


def test_a_party_that_comes_twice_in_a_long_table_starts_a_scenario():
    file = read("date,party,share\n2016-05-03,Con,38\n2016-05-03,Lab,33\n2016-05-03,Con,36\n2016-05-03,Lab,35\n")
    assert shares(file) == [{"Con": 38, "Lab": 33}, {"Con": 36, "Lab": 35}]
    assert file.polls["scenario"].to_list() == [1, 2]


def test_a_column_that_is_no_party_can_be_ignored():
    text = "date,Con,Lab,Approval\n2016-05-03,38,33,55\n"
    with pytest.raises(InputError, match=r"row 2: the shares add up to over 110.*--ignore"):
        read(text)
    assert shares(read(text, ignored=["approval"])) == [{"Con": 38, "Lab": 33}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("38.5", "385"), "row 2: Con is '385'; give a number from 0 to 100"),
        (WIDE.replace("38.5", "many"), "row 2: Con is 'many'"),
        (WIDE.replace("2016-05-14", ""), "row 3: date is empty; give the poll a date"),
        (WIDE.replace("2016-05-14", "1916-05-14"), "row 3: date is '1916-05-14'"),
        (WIDE.replace("1002", "12"), "row 2: sample_size is '12'"),
        (WIDE.replace(",36,", ",0.36,"), "row 3: the shares add up to under 2"),
        ("date,Befragte,Con\n2016-05-03,1002,38\n2016-05-14,998,36\n", "Befragte holds no percentages; rename it"),
        (WIDE.replace("date", "when"), "no column fieldwork_end or date"),
        ("start,end,Con\n2016-05-09,2016-05-03,38\n", "row 2: start is '2016-05-09'; that is after the end"),
        ("date,party,seats\n2016-05-03,Con,38\n", "a column party, but none named share"),
        ("date,pollster\n2016-05-03,ICM\n", "no poll with a party's share"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_bad_row_of_a_download_is_left_out_and_named():
    path = Path("mt.csv")
    path.write_text(maltese(4).replace("2026-01-30", "soon").replace("52%", "520%", 2).replace("44%", "94%", 3))
    file = read_download(path, "mt.csv", Area("MT"))
    assert file.polls["fieldwork_end"].to_list() == [date(2026, 1, 9)]
    assert file.notes[-1].startswith("Rows left out: 3. In row 2, Fieldwork End is 'soon'")


def test_a_file_of_europe_elects_that_is_cut_short():
    with pytest.raises(InputError, match=r"mt\.csv, row 3: the file ends in the middle of this row"):
        read(maltese(2).rpartition("4%")[0].rpartition("4%")[0], "mt.csv", None)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,Con,38", "2,Lab,33"], [{"Con": 38, "Lab": 33}]),
        (["1,Con,38", "2,Con,36", "2,Lab,35", "1,Lab,33"], [{"Con": 38, "Lab": 33}, {"Con": 36, "Lab": 35}]),
        ([",Con,38", ",Lab,33", ",CON,38"], [{"Con": 38, "Lab": 33}, {"CON": 38}]),
        ([",Con,38", ",Other,3", ",Other,2"], [{"Con": 38}]),
        ([",773.0,38", ",1556.0,33"], [{"773": 38, "1556": 33}]),
    ],
)
def test_which_rows_of_a_long_table_are_one_poll(rows, expected):
    assert shares(read("date,id,party,share\n" + "".join(f"2016-05-03,{row}\n" for row in rows))) == expected


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("pollster", "ICM", ""),
        ("pollster", "ICM", "Icm"),
        ("n", "1002", ""),
        ("n", "380", "330"),
        ("client", "Guardian", ""),
        ("start", "2016-05-01", ""),
        ("region", "Wales", ""),
        ("scope", "european", ""),
    ],
)
def test_a_poll_is_not_split_by_cells_that_differ(column, first, second):
    text = f"date,{column},party,share\n2016-05-03,{first},Con,38\n2016-05-03,{second},Lab,33\n"
    with pytest.raises(InputError, match=f"row 3: {column} is .*; another row of this poll has another value"):
        read(text)
    assert shares(read(text.replace("Lab", "Con"))) == [{"Con": 38}, {"Con": 33}]


def test_row_numbers_that_start_again_in_each_poll_split_none():
    rows = ["2016-05-03,1,Con,38", "2016-05-03,2,Lab,33", "2016-05-10,1,Con,36", "2016-05-10,2,Lab,35"]
    assert shares(read("\n".join(["date,id,party,share", *rows]))) == [{"Con": 38, "Lab": 33}, {"Con": 36, "Lab": 35}]


def test_merged_cells_are_refused_among_two_polls_of_one_day():
    def two_polls(*samples):
        rows = zip(samples, ["Con,38", "Lab,33", "Con,36", "Lab,35"], strict=True)
        return "date,n,party,share\n" + "".join(f"2016-05-03,{sample},{row}\n" for sample, row in rows)

    with pytest.raises(InputError, match=r"row 2: n is .*another row of this poll"):
        read(two_polls(1000, "", 900, ""))
    assert len(shares(read(two_polls(1000, 1000, 900, 900)))) == 2


def test_a_party_of_a_later_scenario_is_not_added_to_the_first():
    rows = ["Con,38", "Lab,33", "Con,34", "Lab,30", "New,7"]
    with pytest.raises(InputError, match=r"row 4: party is 'Con'; this poll has it twice.*poll_id"):
        read("date,party,share\n" + "".join(f"2016-05-03,{row}\n" for row in rows))
