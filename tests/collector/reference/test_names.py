import csv

import pytest

from collector.names import NEAR_MISS, fold, nearness
from collector.reference.builtin_tables import DATA, read_rows
from collector.reference.directory import Directory
from db.errors import InputError

COUNT = "SELECT count(*) FROM core.parties"


@pytest.mark.parametrize(
    ("wanted", "known", "is_near"),
    [
        ("SDP", "SPD", True),
        ("Labor", "Labour", True),
        ("Labour Patry", "Labour Party", True),
        ("Fratelli", "Fratelli d'Italia", True),
        ("Reform Party", "Reform", True),
        ("Test Party", "The PARTY", False),
        ("Neue Partei", "PARTEI", False),
        ("Example Party B", "Example Party A", False),
        ("Progressive Bulgaria", "Democratic Bulgaria", False),
    ],
)
def test_near_misses(wanted, known, is_near):
    assert (nearness(fold(wanted), fold(known)) >= NEAR_MISS) == is_near


def test_a_party_is_found_by_any_of_its_names(conn, rows):
    directory = Directory(conn)
    for country, key, names in [
        ("GB", "2729", ["Reform UK", "brexit party", "BP", "2729"]),
        ("IT", "1436", ["Lega", "North League", "Lega Nord", "LN"]),
        ("DE", "791", ["Linke", "PDS|Li", "PDS", "The Left", "DIE LINKE"]),
        ("AT", "1013", ["ÖVP", "OVP", "Volkspartei"]),
        ("BG", "1541", ["ГЕРБ", "gerb-sds"]),
        ("DK", "1605", ["Venstre", "V"]),
        ("GR", "2596", ["Plefsi", "Course of Freedom", "LE|PE"]),
    ]:
        assert {directory.find(country, name).key for name in names} == {key}
    for country, key, *names in rows(
        """SELECT country, party_key, short_name, name FROM analytics.parties
           WHERE party_id IN (SELECT party_id FROM analytics.votes WHERE date >= '2014-01-01')"""
    ):
        assert {directory.find(country, name).key for name in names} == {key}
    # The abbreviations of release 0.2.0.
    followed = {row["page"].split("/")[0] for row in read_rows(DATA, "pages")}
    for row in read_rows(DATA, "parties"):
        if row["party"] in followed:
            assert directory.find(row["country"], row["source_short_name"]).key == row["party"]
    assert rows("SELECT party FROM analytics.party_aliases WHERE country = 'AT' AND folded = 'grune'")[0] == ("Grüne",)


def test_the_polls_names_of_large_parties_are_aliases(conn, shared):
    directory = Directory(conn)
    with (shared / "polls" / "electoral_lists.csv").open(encoding="utf-8") as file:
        lists = [row for row in csv.DictReader(file) if row["country"] in ("DE", "SE", "PT")]
    for row in lists:
        names = filter(None, (row["abbreviation"], row["english_name"], row["native_name"]))
        assert len({directory.find(row["country"], name).key for name in names}) == 1


def test_all_unknown_names_are_reported_at_once_and_none_is_added_in_silence(load, rows):
    before = rows(COUNT)
    slips = "country,name,left_right\nEE,EKER,9\nDE,SDP,3\nFR,RN,9\nGB,Labor,4\n"
    with pytest.raises(InputError, match="3 problems") as refusal:
        load("parties", slips)
    assert all(hint in str(refusal.value) for hint in ("'EKRE'", "'SPD'", "row 5", "'Labour'", "--add-parties"))
    with pytest.raises(InputError, match="no party 'Quite New'"):
        load("positions", "country,name,left_right\nGB,Quite New,4\n")
    with pytest.raises(InputError, match="2 problems"):
        load("elections", "country,date,party,vote_share\nDE,2026-01-04,CDU,60\nDE,2026-01-04,SDP,1\nDE,2026-01-04,Q,9")
    assert rows(COUNT) == before
    assert "GB Quite New: unmatched, so a new party" in load("parties", "country,name,left_right\nGB,Quite New,4\n")
    assert "did you mean 'SPD'" in load("parties", "country,name\nDE,SDP\n", add_parties=True)
    with pytest.raises(InputError, match=r"could be any of Alternativet .* Socialdemokratiet"):
        load("parties", "country,name\nDK,A\n")
    load("parties", "country,name,new_name,short_name,aliases,colour\nGB,Quite New,Newer,NW,The Newest; Nu,#A0B0C0\n")
    load("positions", "country,name,left_right,galtan\nGB,nu,5,\nGB,Quite New,,6\n")
    assert rows("SELECT name, colour, left_right, galtan FROM analytics.parties WHERE short_name = 'NW'") == [
        ("Newer", "#a0b0c0", 5, 6)
    ]


def test_successors_mergers_splits_and_lists(load, rows):
    file = """country,name,active_from,successor_of,merger_of,split_from,members,facebook
MT,Joint List,,,,,PL + Splinter,
MT,Splinter,2026-01-01,,,PN,,
MT,Renewal,2026-02-01,PN,,,,partitnazzjonalista
SE,Alliansen,2026-03-01,,M; KD,,,
"""
    load("parties", file)
    load("parties", file)
    placed = dict(rows("SELECT party_key, left_right FROM analytics.parties"))
    assert placed["MT-splinter"] == placed["MT-renewal"] == placed["984"]
    assert placed["MT-joint-list"] == pytest.approx((placed["1003"] + placed["984"]) / 2)
    assert placed["SE-alliansen"] == pytest.approx((19.1 * placed["657"] + 5.34 * placed["282"]) / 24.44, abs=1e-4)
    assert rows(
        """SELECT party, counted_from::date::text, counted_until::date::text FROM analytics.pages
           WHERE handle = 'partitnazzjonalista' ORDER BY page_id"""
    ) == [("PN", None, "2026-02-01"), ("Renewal", "2026-02-01", None)]
    ended = "SELECT short_name FROM analytics.parties WHERE country = 'SE' AND active_until = '2026-03-01' ORDER BY 1"
    assert rows(ended) == [("KD",), ("M",)]
    load("parties", "country,name,merger_of\nSE,Alliansen,default\n")
    assert rows(ended) == rows("SELECT * FROM analytics.party_relations WHERE country = 'SE'") == []
    with pytest.raises(InputError, match="active_from"):
        load("parties", "country,name,successor_of\nSE,Undated,M\n")


def test_events_are_listed_and_anchor_nothing(load, rows):
    ballots = rows("SELECT * FROM analytics.votes ORDER BY 1, 2, date, type")
    events = "country,date,kind,label\nGB,2016-06-23,Referendum,Brexit\nall,2022-02-24,,Invasion of Ukraine\n"
    load("events", events)
    load("events", events)
    report = load(
        "elections",
        "country,date,type,party,vote_share\nPL,2025-06-01,presidential,A,50.9\nPL,2025-06-01,presidential,B,49.1\n"
        "PL,2026-05-03,parliament,,\n",
    )
    assert "without its shares" in report
    mine = """SELECT country, kind, label, is_vote FROM analytics.events
              WHERE source = 'user' AND country IN ('GB', 'PL') ORDER BY date, country"""
    assert rows(mine) == [
        ("GB", "referendum", "Brexit", True),
        ("GB", "event", "Invasion of Ukraine", False),
        ("PL", "event", "Invasion of Ukraine", False),
        ("PL", "presidential", "Presidential election", True),
        ("PL", "parliament", "Parliamentary election", True),
    ]
    assert rows("SELECT country FROM core.voting_days WHERE date IN ('2016-06-23', '2022-02-24')") == [("GB",)]
    assert rows("SELECT * FROM analytics.votes ORDER BY 1, 2, date, type") == ballots
    stale = "SELECT country FROM core.terms WHERE expires_on < '2026-06-01' AND replaced_on > '2027-01-01' ORDER BY 1"
    assert [country for (country,) in rows(stale)] == ["BG", "CY", "DK", "HU", "MT", "PL", "SI"]
    with pytest.raises(InputError, match="write one of parliament"):
        load("elections", "country,date,type,party,vote_share\nPL,2025-06-01,parlament,PiS,50\n")
    load("events", "country,date,label\nGB,2022-09-08,Death of the Queen\n", replace=True)
    assert rows(mine) == [("GB", "event", "Death of the Queen", False)]
