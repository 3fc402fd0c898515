import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.visiting.order import prove, proven_from
from collector.visiting.reading import Reading
from collector.visiting.silence import pauses_between, plausible_silence
from tests.samples import DAY, NOW


def feed(days_ago, **flags):
    reading = Reading(order=[NOW - days * DAY for days in days_ago], **flags)
    prove(reading)
    return reading


def in_days(time):
    return time and (NOW - time) / DAY


@pytest.mark.parametrize(
    ("days_ago", "reached"),
    [
        ([], None),
        ([400], None),
        ([1, 2, 3], 2),
        ([1, 1, 1], 1),
        ([400, 1, 2, 3], 2),
        ([1, 2, 400], 2),
        ([1, 2, 400, 3, 4], 3),
        ([1, 2, 400, 410], 2),
        ([1, 2, 400, 410, 420], 410),
        ([5, 1, 9, 3, 7, 2], None),
    ],
)
def test_how_far_back_a_feed_is_proven(days_ago, reached):
    assert in_days(feed(days_ago).reached) == reached


def test_the_end_of_a_feed_and_known_posts_confirm_its_last_entry():
    assert in_days(feed([1, 2, 400], ended=True).reached) == 400
    assert in_days(proven_from(feed([2]), NOW - 2 * DAY)) == 2
    assert in_days(proven_from(feed([1, 2]), NOW - 2 * DAY)) == 2
    assert in_days(proven_from(feed([1, 2], has_more=True), NOW - 2 * DAY)) == 1
    assert proven_from(feed([2]), None) is None
    assert proven_from(feed([400]), NOW - 2 * DAY) is None


@given(st.lists(st.integers(0, 900), min_size=2, max_size=30, unique=True), st.data())
def test_one_misplaced_old_post_never_hides_another(days_ago, data):
    days_ago.sort()
    old = days_ago.pop(data.draw(st.integers(1, len(days_ago) - 1)))
    shown = [days for days in days_ago if days < old][: data.draw(st.integers(1, 30))]
    shown.insert(data.draw(st.integers(0, len(shown))), old)
    reached = in_days(feed(shown).reached)
    assert reached is None or all(days in shown for days in days_ago if days < reached)


def test_a_silence_is_plausible_by_the_pages_own_pace():
    def every(days):
        return [NOW - number * days * DAY for number in range(30)]

    assert plausible_silence(pauses_between(every(0.5))) == 3 * DAY
    assert plausible_silence(pauses_between([*every(7)[:6], NOW - 3000 * DAY])) == 21 * DAY
    assert plausible_silence(pauses_between(every(90))) == 60 * DAY
    assert plausible_silence(pauses_between(every(400)[:3])) == 3 * DAY

    rng = random.Random(1)
    times = [NOW]
    doubted = 0
    for _ in range(3000):
        pause = rng.expovariate(1 / 4) * DAY
        doubted += pause > plausible_silence(pauses_between(times[-21:]))
        times.append(times[-1] + pause)
    assert doubted < 3000 * 0.04
