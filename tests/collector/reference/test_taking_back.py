"""A correction reaches what it names and nothing else, and taking it back gives the built-in tables again."""

from datetime import date

from tests.collector.reference.test_positions import PLACEMENTS
from tests.samples import write

TIES = "SELECT * FROM core.representations ORDER BY 1, 2"


def test_a_correction_reaches_the_row_that_holds_the_partys_votes(load, rows):
    winner = "SELECT left_right FROM analytics.votes WHERE country = 'HU' AND vote_share > 40 AND date > '2022-01-01'"
    before = rows(PLACEMENTS)
    load("positions", "country,name,left_right\nHU,Fidesz,10\n")
    assert rows(winner) == [(10,), (10,)]
    load("positions", "country,name,left_right\nHU,Fidesz,default\n")
    assert rows(PLACEMENTS) == before


def test_a_users_members_replace_ours_until_they_are_taken_back(load, rows):
    before = rows(TIES), rows(PLACEMENTS)
    load("parties", "country,name,members\nFR,NFP,PS; PCF\nDE,CDU/CSU,CDU; CSU\n")
    members = "SELECT party FROM analytics.party_relations WHERE other_party = 'NFP' ORDER BY 1"
    assert rows(members) == [("PCF",), ("PS",)]
    load("parties", "country,name,members\nDE,CDU/CSU,default\n")
    assert rows(members) == [("PCF",), ("PS",)]
    load("parties", "country,name,members\nFR,NFP,default\n")
    assert (rows(TIES), rows(PLACEMENTS)) == before


def test_a_succession_moves_with_the_day_of_the_founding(load, rows):
    load("parties", "country,name,active_from,successor_of\nGB,Workers United,2026-03-01,Labour\n")
    load("parties", "country,name,active_from\nGB,Workers United,2026-09-01\n")
    assert rows("SELECT active_until FROM core.parties WHERE key = '1556'") == [(date(2026, 9, 1),)]
    assert rows("SELECT since FROM analytics.party_relations WHERE country = 'GB'") == [(date(2026, 9, 1),)]


def test_our_announced_election_returns_when_the_users_is_removed(load, rows):
    announced = "SELECT date FROM analytics.events WHERE country = 'HU' AND kind = 'parliament' AND NOT has_result"
    assert "announce an election" in load("events", "country,date,kind\nHU,2026-04-19,national\n")
    assert rows(announced) == [(date(2026, 4, 19),)]
    load("events", "country,date,label\nHU,2026-01-01,Strike\n", replace=True)
    assert rows(announced) == [(date(2026, 4, 12),)]


def test_a_result_places_only_the_parties_that_our_sources_do_not(load, rows):
    result = "country,date,party,vote_share,left_right\nEE,2025-03-02,EKRE,40,5\nEE,2025-03-02,K,30,\n"
    load("elections", result + "EE,2025-03-02,Newcomers,20,6\n")
    assert "Kept our left_right for EKRE" in load("elections", result + "EE,2025-03-02,Newcomers,20,7\n")
    votes = "SELECT party, position_source, left_right FROM analytics.votes WHERE date = '2025-03-02' ORDER BY 1"
    ekre, centre, newcomers = rows(votes)
    assert (ekre, centre[0], newcomers) == (("EKRE", "ches", 8.95), "Keskerakond", ("Newcomers", "user", 7))


def test_the_report_says_when_a_correction_may_miss(load):
    load("positions", "country,name,left_right,position_from\nDE,SPD,3,2025-01-01\n")
    assert "of 3 still holds from 2025-01-01" in load("positions", "country,name,left_right\nDE,SPD,4.5\n")
    load("parties", "country,name,short_name\nIT,Lighthouse,Lega\n")
    assert "Lega: taken to be" in load("positions", "country,name,left_right\nIT,Lega,8\n")


def test_an_alias_of_two_of_todays_parties_is_refused(cli, service):
    results = write("dk.csv", "country,date,type,party,vote_share\nDK,2026-03-24,parliament,A,30\n")
    refusal = cli("import", "elections", results, status=2).err
    assert "row 2" in refusal and "Alternativet" in refusal and "Socialdemokratiet" in refusal
    write("dk.csv", results.read_text().replace(",A,", ",Å,"))
    assert "taken to be Alternativet" in cli("import", "elections", results, "--dry-run").err
