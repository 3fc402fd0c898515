"""The study of news diets. Regressions that are out of date are not shown."""

import polars as pl

from web.charts.drawing import COLOURS, Chart, Charts, bar_axes, bars
from web.state import View
from web.tables import Col, Table, Tables

MOST_BARS = 15


def names(view: View) -> list[str]:
    return _regressions(view)["regression"].unique(maintain_order=True).to_list()


def the_regression(view: View) -> str:
    return view.choose("regression", names(view))


def importance(view: View) -> Chart:
    own = _terms(view)
    shown = own.drop_nulls("importance").head(MOST_BARS)
    traces = bars(shown["term"], shown["importance"], [COLOURS[int(value < 0)] for value in shown["coefficient"]])
    note = (
        "Blue goes with the answer, and orange against it. These are associations and not effects, "
        "and the strongest is 100 even if it is chance."
    )
    empty = f"It cannot be estimated: {own['reason'][0]}." if own.height else "There is no regression yet."
    layout = bar_axes("Strength of the association (absolute z, scaled to 100)", shown.height)
    title = f"Importance: {the_regression(view)}" if own.height else "Importance"
    return Chart(title, note, own.drop_nulls("term"), traces, layout, empty=empty)


def terms(view: View) -> Table:
    rows = _terms(view).drop_nulls("term")
    columns = [
        Col("term", "Term"),
        Col("coefficient", "Log odds", "{:.3f}"),
        Col("standard_error", "Standard error", "{:.3f}"),
        Col("p", "p", "{:.3f}"),
        Col("reason", "Why there is no estimate"),
    ]
    note = f"A logistic regression on {rows['people'][0]:,} people." if rows.height else ""
    return Table("The regression's terms", note, rows, columns)


def _regressions(view: View) -> pl.DataFrame:
    return view.db.once(
        """SELECT result || CASE WHEN country = 'ALL' THEN '' ELSE ', ' || country END AS regression, *
           FROM news_regressions WHERE NOT out_of_date ORDER BY term IS NULL, 1, importance DESC NULLS LAST, term"""
    )


def _terms(view: View) -> pl.DataFrame:
    return _regressions(view).filter(regression=the_regression(view)).drop("regression", "out_of_date")


CHARTS: Charts = {"news-importance": importance}
TABLES: Tables = {"news-terms": terms}
