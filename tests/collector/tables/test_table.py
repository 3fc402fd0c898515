"""The one reader and validator, without a database."""

import io
from datetime import date
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.tables import delimited
from collector.tables.chunks import ROW
from collector.tables.reading import read_chunks, read_table
from collector.tables.spelling import Spelling
from db.errors import InputError

FIELDS = {"party": ["party", "name"], "share": ["vote_share"], "date": ["date"], "type": ["type"]}


@pytest.fixture
def table(tmp_path):
    def read(content, spelling=Spelling(), **options):  # noqa: B008
        (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "f", FIELDS, spelling, shown_as="f.csv", **options)

    return read


def test_typed_rows(table):
    read = table(
        "A title\nName;Vote Share;DATE;Type\nNA;12,5 %;31.01.2027;EP\n\nDie   Linke;n/a;;\n", Spelling(timezone="+02")
    )
    columns = read.names("party"), read.numbers("share", 0, 100), read.days("date"), read.choices("type", {"ep": 2})
    assert read.rows(*columns) == [
        {ROW: 3, "party": "NA", "share": 12.5, "date": date(2027, 1, 31), "type": 2},
        {ROW: 5, "party": "Die Linke", "share": None, "date": None, "type": None},
    ]
    with pytest.raises(InputError, match=r"f\.csv, row 5: DATE is empty; fill it in"):
        read.require("party", "date")
    with pytest.raises(InputError, match="row 3: Vote Share is '12,5 %'; give a number from 0 to 10"):
        read.numbers("share", 0, 10)


def test_a_wide_table_keeps_each_column_apart(table):
    rest = table("date,CDU+CSU,CDU/CSU,+E,E\n2027-01-01,1%,Not Available,3,4\n").rest()
    assert {name: rest.numbers(name, 0, 100)[0] for name in rest.columns} == {
        "CDU+CSU": 1,
        "CDU/CSU": None,
        "+E": 3,
        "E": 4,
    }


def test_a_repeated_column_is_refused_only_if_it_is_needed(table):
    assert table("party,x,x\na,1,2\n").text("party")[0] == "a"
    for needs_it in (lambda: table("party,x,x\na,1,2\n").rest(), lambda: table("party,Party\na,b\n")):
        with pytest.raises(InputError, match="two columns named"):
            needs_it()


def test_all_bad_names_are_reported_at_once(table):
    read = table("party,type\nSDP,a\nCUD,a\nSDP,a\n")
    read.refuse_rows([])
    with pytest.raises(InputError, match=r"2 problems.*\n  row 2 and 1 more: no SDP.\n  row 3: no CUD.$"):
        read.refuse_rows((row[ROW], f"no {row['party']}") for row in read.rows(read.names("party")))


def test_bad_rows_can_be_set_aside(tmp_path):
    (tmp_path / "f").write_text("party,vote_share\na,1\nb,many\n")
    [read] = read_chunks(tmp_path / "f", FIELDS, Spelling(), sets_aside=True)
    assert read.counts("share").to_list() == [1, None]
    assert read.cells["#problem"].to_list() == [None, "vote_share is 'many'; give a whole number"]


@pytest.mark.parametrize(
    ("text", "encoding", "reported"),
    [
        ("Děkujeme všem voličům za důvěru", "cp1250", "Windows-1250"),
        ("Ευχαριστούμε πολύ τους ψηφοφόρους", "cp1253", "Windows-1253"),
        ("Благодарим ви за доверието", "cp1251", "Windows-1251"),
        ("Grüße an alle Wählerinnen", "cp1252", "Windows-1252"),
        ("Grüße", "utf-16", "UTF-16"),
        ("plain ~{words~}", "ascii", "utf-8"),
    ],
)
def test_an_encoding_is_found_and_reported(table, caplog, text, encoding, reported):
    read = table(f"party,type\n{text},a\n".encode(encoding))
    assert (read.text("party")[0], read.encoding) == (text, reported)
    assert (reported in caplog.text) == reported.startswith("Windows")


def test_the_emoji_of_old_r(table):
    assert table(b"party,type\nAcci\xc3\xb3n \xed\xa0\xbc\xed\xbe\x82,a\n").text("party")[0] == "Acción 🎂"
    with pytest.raises(InputError, match="not utf-8 text throughout"):
        table(b"party,type\na\xff,a\n", Spelling(encoding="utf-8"))


CELLS = st.sampled_from(
    ["", "a", "é b", '"x,y"', '"l1\nl2"', '"l1\r\nl2"', '"q""q"', '""', "party", "type", 'a"b', "\0"]
)


@given(st.lists(st.lists(CELLS, min_size=2, max_size=2) | st.lists(CELLS, max_size=3), max_size=8), st.data())
def test_the_quick_reader_and_the_careful_one_agree(rows, data):
    end = data.draw(st.sampled_from(["\n", "\r\n"]))
    text = end.join(["party,type", *map(",".join, rows)]) + data.draw(st.sampled_from(["", end]))

    def read(**limits):
        with patch.multiple(delimited, HEADER_WITHIN=1, **limits):
            return pl.concat(delimited.read_delimited("f", io.StringIO(text, newline=""), {"party"})).rows()

    assert read(BLOCK_CHARACTERS=data.draw(st.integers(1, 40))) == read(WIDEST_BLOCK=0)


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("2016-06-23T00:00:00+01:00", date(2016, 6, 23)),
        ("2016-06-23 23:30 EST", date(2016, 6, 23)),
        ("20160623", date(2016, 6, 23)),
        ("2016. 6. 23.", date(2016, 6, 23)),
        ("23/06/16", date(2016, 6, 23)),
        ("05.06.75", date(1975, 6, 5)),
        ("26-Jul-45", date(1945, 7, 26)),
        ("25.03.29", date(2029, 3, 25)),
    ],
)
def test_a_date_is_the_day_that_is_written(table, written, day):
    assert table(f"party,date\na,{written}\n").days("date").to_list() == [day]


@pytest.mark.parametrize("written", ["2024-11", "2024/12", "2024.11", "202411", "2024111"])
def test_a_month_is_not_taken_for_a_day_in_january(table, written):
    with pytest.raises(InputError, match=f"row 2: date is '{written}'; write a date such as"):
        table(f"party,date\na,{written}\n").days("date")


def test_padding_is_no_part_of_a_name(table):
    assert table("party,type\nDie\u00a0Linke\0\0,a\n\0,b\n").names("party").to_list() == ["Die Linke", None]
