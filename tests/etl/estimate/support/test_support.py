from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

from etl.estimate.inputs.polls import POLL_SCHEMA
from etl.estimate.support.average import plain_average
from etl.estimate.support.estimating import estimate_support
from etl.estimate.support.parameters import FITTED
from etl.estimate.support.regions import national_polls
from etl.estimate.support.scoring import party_errors
from etl.reference import REFERENCE_SCHEMAS, Reference

LEFT, CENTRE, RIGHT, NEW, LIST = range(1, 6)
FIRST = {LEFT: 40, CENTRE: 20, RIGHT: 35}


def day(number):
    return date(2020, 1, 1) + timedelta(days=number)


def reference(*ballots):
    """Each ballot is a day, its shares, and perhaps its type. CENTRE and RIGHT may run as LIST."""
    votes = [
        {"country": "BE", "date": day(number), "type": (*kind, "parliament")[0], "party_id": party, "vote_share": share}
        for number, shares, *kind in [(0, FIRST), *ballots]
        for party, share in shares.items()
    ]
    places = {LEFT: 2, CENTRE: 5, RIGHT: 8, NEW: 9, LIST: 7}
    tables = {
        "parties": [{"party_id": party, "country": "BE"} for party in places],
        "positions": [{"party_id": party, "valid_from": date.min, "left_right": x} for party, x in places.items()],
        "votes": votes,
        "representations": [{"party_id": party, "represents": LIST, "kind": "list"} for party in (CENTRE, RIGHT)],
    }
    return Reference("extended", **{name: pl.DataFrame(rows, REFERENCE_SCHEMAS[name]) for name, rows in tables.items()})


def polls(*entries):
    """Each is the day of publication, the shares by party, tuple of parties or unplaced name, and other columns."""
    rows = []
    for poll_id, (number, shares, *more) in enumerate(entries):
        poll = {"poll_id": poll_id, "country": "BE", "scope": "national", "pollster": "A", "sample_size": 1000}
        poll |= {"fieldwork_start": day(number - 3), "fieldwork_end": day(number - 1), "published_on": day(number)}
        for column, share in shares.items():
            for part in column if isinstance(column, tuple) else [column]:
                party = {"part": str(part), "party_id": part if isinstance(part, int) else None}
                rows.append(poll | {"label": str(column), "share": share} | party | dict(*more))
    return pl.DataFrame(rows, POLL_SCHEMA)


def weekly(shares, first=7, count=30, **more):
    return [(first + 7 * week, shares, more) for week in range(count)]


def support_on(number, entries, *ballots):
    return estimate_support(polls(*entries), reference(*ballots), pl.DataFrame({"country": "BE", "end": [day(number)]}))


def shares_on(number, entries, *ballots):
    return dict(support_on(number, entries, *ballots).parties.select("party_id", "share").rows())


def test_without_polls_the_ballot_stands_and_its_interval_grows():
    periods = pl.DataFrame({"country": "BE", "end": [day(number) for number in (0, 1, 100, 1000)]})
    support = estimate_support(polls(), reference(), periods)
    left = support.parties.filter(party_id=LEFT)
    assert left["end"].to_list() == [day(1), day(100), day(1000)]
    assert left["share"].to_list() == pytest.approx([40] * 3, abs=0.01)
    assert (left["high"] - left["low"]).diff().drop_nulls().min() > 5
    assert support.periods.select("polls", "last_poll", "last_ballot").rows()[:2] == [
        (0, None, None),
        (0, None, day(0)),
    ]


def test_polls_move_support_and_a_national_ballot_pins_it():
    entries = weekly({LEFT: 30, CENTRE: 20, RIGHT: 45}, first=400)
    assert shares_on(610, entries) == pytest.approx({LEFT: 30, CENTRE: 20, RIGHT: 45}, abs=1.5)
    result = {LEFT: 34, RIGHT: 47, NEW: 12}
    assert shares_on(611, entries, (610, result)) == pytest.approx(result, abs=0.05)
    assert shares_on(611, entries, (610, result, "ep")) == shares_on(611, entries)
    assert 34 < shares_on(1001, entries, (1000, {LEFT: 50, RIGHT: 40}, "ep"))[LEFT] < 48


def test_a_poll_begun_before_a_ballot_does_not_undo_it():
    assert shares_on(5, [(1, {LEFT: 25, CENTRE: 20, RIGHT: 50})]) == pytest.approx(FIRST, abs=0.01)


def test_many_polls_leave_the_common_miss():
    entries = [(400 + number // 10, FIRST, {"pollster": f"P{number % 20}"}) for number in range(300)]
    left = support_on(430, entries).parties.row(0, named=True)
    assert left["high"] - left["share"] > 2.5
    assert left["noise_variance"] < left["variance"] / 2


def test_a_busy_pollster_and_a_small_sample_weigh_less():
    high, low = {**FIRST, LEFT: 44}, {**FIRST, LEFT: 36}
    entries = [(400 + number, high) for number in range(100)] + weekly(low, 401, 14, pollster="B")
    assert shares_on(501, entries)[LEFT] < 41.5  # the mean of these polls is 43
    unequal = [(400, high, {"sample_size": 200}), (400, low, {"pollster": "B", "sample_size": 5000})]
    assert shares_on(401, unequal)[LEFT] < 39


@pytest.mark.parametrize("column", [LIST, (CENTRE, RIGHT)])
def test_a_joint_list_is_split_among_its_members(column):
    support = support_on(610, weekly({LEFT: 51, column: 44}, first=400))
    shares = dict(support.parties.select("party_id", "share").rows())
    assert set(shares) == {LEFT, CENTRE, RIGHT}
    assert shares[CENTRE] + shares[RIGHT] == pytest.approx(44, abs=1.5)
    assert 13 < shares[CENTRE] < 18
    assert support.parties["placed_as"].to_list() == ([LEFT, LIST, LIST] if column == LIST else [LEFT, CENTRE, RIGHT])


def test_a_list_beside_all_of_its_members_is_not_counted_twice():
    members = {LEFT: 45, CENTRE: 18, RIGHT: 30}
    assert shares_on(401, [(400, {**members, LIST: 48})]) == shares_on(401, [(400, members)])


def test_a_ballot_that_credits_one_member_keeps_its_partner():
    entries = weekly({LEFT: 40, (CENTRE, RIGHT): 55}, first=400)
    assert shares_on(611, entries, (610, {LEFT: 40, RIGHT: 55})) == pytest.approx(FIRST, abs=0.1)


def test_new_unplaced_and_vanishing_parties():
    entries = weekly({LEFT: 38, RIGHT: 33, NEW: 18, "Nova": 8}, first=400)
    soon = support_on(440, entries)
    assert shares_on(440, entries)[NEW] == pytest.approx(18, abs=1.5)
    assert shares_on(440, entries)[CENTRE] < 6  # the polls leave 3 for it
    assert soon.periods.select("unplaced", "unplaced_names").row(0) == (pytest.approx(8, abs=1), "Nova")
    assert CENTRE not in shares_on(610, [(390, FIRST), *entries])


def test_one_poll_about_a_party_that_might_stand_moves_nothing():
    usual = [(400 + number, FIRST) for number in range(10)]
    with_new = {LEFT: 38, CENTRE: 18, RIGHT: 27, NEW: 14}
    assert shares_on(411, [*usual, (410, with_new)]) == shares_on(411, usual)
    assert shares_on(412, [*usual, (410, with_new), (411, with_new)])[NEW] == pytest.approx(14, abs=1)


def test_a_list_for_the_european_election_is_no_national_one():
    support = support_on(610, weekly({LEFT: 40, LIST: 55}, first=400, scope="european"))
    assert support.parties["placed_as"].to_list() == [LEFT, CENTRE, RIGHT]


def test_a_party_that_polls_leave_out_but_have_room_for_is_not_zero():
    assert shares_on(610, weekly({LEFT: 40, RIGHT: 35}, first=400))[CENTRE] == pytest.approx(20, abs=0.01)


def test_regions_are_weighted_and_completed_from_their_latest_polls():
    regions = [({RIGHT: 50, LEFT: 10}, "VLG"), ({LEFT: 40}, "WAL"), ({LEFT: 20}, "BRU")]
    entries = [(5, {RIGHT: 90}, {"region": "VLG"}), *((10, shares, {"region": name}) for shares, name in regions)]
    entries += [(20, {RIGHT: 40}, {"region": "VLG", "pollster": "B"}), (30, {RIGHT: 9}, {"region": "OST"})]
    combined = national_polls(polls(*entries)).sort("published_on", "party_id")
    assert combined["published_on"].to_list() == [day(10), day(10), day(20), day(20)]
    assert combined["share"].to_list() == pytest.approx([19.9, 31, 13.7, 24.8])


def test_the_plain_average_and_the_errors_by_hand():
    entries = [(80, {LEFT: 50, RIGHT: 50}), (90, {RIGHT: 60}), (98, {LEFT: 60}), (-95, {LEFT: 60})]
    periods = pl.DataFrame({"country": "BE", "end": [day(100)], "known_by": [day(98)]})
    ballots = reference((100, {LEFT: 42, LIST: 50, NEW: 5}))
    average = plain_average(polls(*entries), ballots, periods)
    assert average.select("ideology", "polarization").row(0) == pytest.approx(((5 + 2 * 8) / 3, 6 / 3))
    errors = party_errors(estimate_support(polls(), ballots, periods), ballots)
    assert errors["party_id"].to_list() == [LEFT, NEW, LIST]
    assert errors["predicted"].to_list() == pytest.approx([40, 0, 55], abs=0.01)


def test_it_is_the_kalman_filter_of_statsmodels():
    """One party above 50%, where its variances no longer depend on its size, read by one pollster every ten days."""
    p = replace(FITTED, jump=0)
    shares = np.random.default_rng(0).normal(65, 2, 20).round(1)
    entries = [(10 * number, {LEFT: share}) for number, share in enumerate(shares)]
    no_ballots = replace(reference(), votes=reference().votes.clear())
    periods = pl.DataFrame({"country": "BE", "end": [day(190)], "known_by": [day(191)]})
    ours = estimate_support(polls(*entries), no_ballots, periods, p).parties

    size = 50 * 50 / (25 * 75)
    usual = np.array([0, p.swing, p.miss, p.house]) ** 2 * size

    def passing(days):
        kept = 0.5 ** (days / np.array([np.inf, p.swing_half_life, 1500, p.house_half_life]))
        return kept, (1 - kept**2) * usual + [p.drift**2 * days / 365 * size, 0, 0, 0]

    kept, gained = passing(10)
    noise = p.design_effect * 50 * 50 / 1000 + passing(2)[1][:2].sum()
    theirs = KalmanFilter(1, 4, design=np.ones(4), obs_cov=[[noise]], transition=np.diag(kept))
    theirs["selection"] = np.eye(4)
    theirs["state_cov"] = np.diag(gained)
    theirs.initialize_known(np.array([shares[0], 0, 0, 0]), np.diag([(shares[0] / 2) ** 2, *usual[1:]]))
    theirs.bind(shares)
    result = theirs.filter()
    assert ours["share"].item() == pytest.approx(result.filtered_state[:2, -1].sum())
    assert ours["variance"].item() == pytest.approx(result.filtered_state_cov[:2, :2, -1].sum())


_COLUMNS = st.sampled_from([LEFT, CENTRE, RIGHT, NEW, LIST, "Nova", (LEFT, NEW), (RIGHT, "Nova")])
_DETAILS = st.fixed_dictionaries(
    {"pollster": st.sampled_from("ABC"), "scope": st.sampled_from(["national", "european"])}
)
_POLLS = st.tuples(
    st.integers(-50, 800), st.dictionaries(_COLUMNS, st.integers(0, 26), min_size=1, max_size=4), _DETAILS
)


@settings(max_examples=40)
@given(st.lists(_POLLS, max_size=12), st.integers(1, 800))
def test_nothing_later_changes_an_estimate_and_shares_stay_possible(entries, number):
    ballots = [(300, {LEFT: 30, LIST: 60}), (500, {NEW: 30, RIGHT: 40}, "ep")]
    everything = support_on(number, entries, *ballots)
    earlier = [[entry for entry in group if entry[0] < number] for group in (entries, ballots)]
    then = support_on(number, earlier[0], *earlier[1])
    assert_frame_equal(everything.parties, then.parties, abs_tol=1e-9)
    assert_frame_equal(everything.periods, then.periods, abs_tol=1e-9)
    assert everything.parties["share"].sum() + everything.periods["unplaced"].item() <= 100 + 1e-9
    assert everything.parties.select(pl.col("share").is_between("low", "high").all(ignore_nulls=False)).item()
