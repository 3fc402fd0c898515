"""The study of news diets."""

import polars as pl

from web.charts.drawing import COLOURS, Chart, Charts, bar_axes, bars
from web.state import View

MOST_BARS = 15


def regressions(view: View) -> pl.DataFrame:
    return view.db.once(
        """SELECT outcome || ', ' || country || ', ' || model AS regression, * FROM news_regressions
           ORDER BY term IS NULL, 1, importance DESC NULLS LAST, term"""
    )


def the_regression(view: View) -> str:
    return view.choose("regression", regressions(view)["regression"].unique(maintain_order=True).to_list())


def importance(view: View) -> Chart:
    own = regressions(view).filter(regression=the_regression(view)).drop("regression")
    shown = own.drop_nulls("importance").head(MOST_BARS)
    traces = bars(shown["term"], shown["importance"], [COLOURS[int(value < 0)] for value in shown["coefficient"]])
    note = (
        "Blue goes with the answer and orange against it. These are associations, "
        "and the largest is 100 even by chance."
    )
    empty = f"It cannot be estimated: {own['reason'][0]}." if own.height else "`barometer news regress` fits some."
    layout = bar_axes("Absolute z, scaled to 100", shown.height)
    return Chart(
        f"Importance: {the_regression(view)}".rstrip(": "), note, own.drop_nulls("term"), traces, layout, empty=empty
    )


CHARTS: Charts = {"news-importance": importance}
