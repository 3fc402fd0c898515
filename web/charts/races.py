"""One race, and the record of all."""

import polars as pl

from web.charts.drawing import Chart, Charts, axes, lines, named_lines, numbered_lines, plain
from web.state import View

FORECASTS = {
    "forecast_two_weeks": "Two-week forecast",
    "forecast": "Weekly forecast",
    "poll_average": "Poll average",
    "fundamentals": "Fundamentals",
    "result": "Result",
}


def the_race(view: View) -> str:
    names = view.db.once("SELECT race FROM races GROUP BY 1 ORDER BY max(election_date) DESC, 1")
    return view.choose("race", names["race"].to_list())


def _weeks(view: View) -> pl.DataFrame:
    return view.db.once(
        "SELECT * FROM race_forecasts WHERE race = %(r)s ORDER BY week, is_first DESC", r=the_race(view)
    )


def forecast(view: View) -> Chart:
    rows = _weeks(view).filter("is_first").select("race", "candidate", "week", *FORECASTS, "provisional", "reason")
    vote = f"{plain(rows['candidate'][0])}, percent" if rows.height else ""
    note = "Of the two-party vote. A week without usable readings has no forecast."
    layout = axes("", vote, showlegend=True, xaxis={"type": "date"})
    return Chart(f"Forecast: {the_race(view)}", note, rows, named_lines(rows, "week", FORECASTS), layout)


def participation(view: View) -> Chart:
    rows = _weeks(view).select("race", "candidate", "week", "relative_score", "fans", "talking_about", "provisional")
    note = "Ten points are shared by fan growth, engagement growth, and the share of fans who are engaged."
    traces = lines(rows, "week", "candidate", "relative_score")
    layout = axes("", "Points", from_zero=True, xaxis={"type": "date"})
    return Chart(f"Participation: {the_race(view)}", note, rows.drop_nulls("fans"), traces, layout)


def record(view: View) -> Chart:
    rows = view.db.frame(
        """SELECT weeks_before, method, races, r2, mean_error, winners_called FROM race_scores
           WHERE scope = 'shared' ORDER BY method, weeks_before"""
    )
    note = "Over the stored races with a result, each week on those that every method has."
    layout = axes("Weeks before the election", "Mean error in points", from_zero=True, xaxis={"autorange": "reversed"})
    traces = numbered_lines(rows, "weeks_before", "method", "mean_error")
    return Chart("How far off each method was", note, rows, traces, layout, empty="No race has a result yet.")


CHARTS: Charts = {"race-forecast": forecast, "race-participation": participation, "race-record": record}
