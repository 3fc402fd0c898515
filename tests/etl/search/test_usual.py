from statistics import median

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from etl.search.usual import POST_COLUMNS, usual_engagement
from tests.samples import DAY, MONDAY

UNSETTLED = None
POSTS = st.lists(st.tuples(st.integers(0, 16), st.integers(0, 50) | st.just(UNSETTLED)), min_size=8, max_size=40)


@given(POSTS)
def test_it_is_the_median_of_the_settled_posts_of_the_thirteen_weeks_before(posts):
    expected = {}
    for week, _ in posts:
        earlier = [count for other, count in posts if week - 13 <= other < week and count is not UNSETTLED]
        if len(earlier) >= 5:
            expected[MONDAY + 7 * DAY * week] = max(1, median(earlier))
    rows = [(1, "photo", 7, MONDAY + 7 * DAY * week, count) for week, count in posts]
    pages = pl.DataFrame({"page_id": [1], "since": [MONDAY.date()]})
    usual = usual_engagement(pl.DataFrame(rows, schema=POST_COLUMNS, orient="row"), pages)
    assert dict(usual.select("week", "usual").rows()) == expected
