"""One country's ideology and polarization over time, with its elections and events."""

from functools import partial
from typing import Any

import polars as pl

from db.vocabulary import TARGETS
from web import estimates, wording
from web.charts.drawing import COLOURS, GREY, INK, Chart, Charts, Trace, axes, band, line, time_axis, tooltip
from web.period import Period, day_in_words
from web.state import View, the_country
from web.tables import Col, Table, Tables

ELECTIONS = {"parliament": ("National election", "diamond"), "ep": ("European election", "star")}


def series(target: str, view: View) -> Chart:
    code, name = the_country(view)
    dimension = estimates.dimension(view)
    period = estimates.polled_period(view)
    rows = estimates.estimates(view, target, [code], estimates.weeks_of(period))
    known = rows.drop_nulls("value")
    colour = COLOURS[TARGETS.index(target)]
    traces = [band(rows, "90% interval", colour)] if rows["low"].count() else []
    traces.append(line(with_tooltips(rows, name), "week", "value", "Estimate", colour))
    traces += _election_marks(_elections(view).filter(pl.col("date").is_between(period.since, period.until)), target)
    layout = axes("", wording.scale(target, dimension), xaxis=time_axis(period), showlegend=True)
    mark_events(view, period, traces, layout)
    note = f"{period}. Model: {estimates.model(view, target)['label']}."
    if not known.is_empty():
        note += f" {wording.in_week(known.row(-1, named=True))}"
    if known["stretch"].n_unique() > 1:
        note += " The line breaks where what it rests on changes."
    reasons = rows["reason"].drop_nulls()
    empty = f"No estimate: {reasons[-1]}." if len(reasons) else period.nothing
    title = f"{wording.subject(target, dimension)} in {name}"
    return Chart(title, note, rows.drop("stretch") if len(known) else known, traces, layout, empty=empty)


def with_tooltips(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    texts = [
        tooltip(f"{name}, week of {day_in_words(row['week'])}", wording.number(row), wording.grounds(row))
        for row in rows.to_dicts()
    ]
    return rows.with_columns(tooltip=pl.Series(texts, dtype=pl.String))


def mark_events(view: View, period: Period, traces: list[Trace], layout: dict[str, Any]) -> None:
    """A thin line for each event, under a mark that names it."""
    events = view.db.once(
        """SELECT date, string_agg(label, '; ' ORDER BY label) AS label FROM events
           WHERE country = %(country)s AND date BETWEEN %(since)s AND %(until)s GROUP BY date ORDER BY date""",
        country=the_country(view)[0],
        since=period.since,
        until=period.until,
    )
    if events.is_empty():
        return
    thin = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GREY, "width": 1, "dash": "dot"}}
    layout["shapes"] = [thin | {"x0": day, "x1": day, "layer": "below"} for day in events["date"]]
    layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], "visible": False}
    traces.append(
        {
            "x": events["date"].to_list(),
            "y": [0.98] * len(events),
            "yaxis": "y2",
            "name": "Vote or event",
            "mode": "markers",
            "marker": {"symbol": "triangle-down", "size": 9, "color": GREY},
            "hovertext": [tooltip(day_in_words(day), label) for day, label in events.rows()],
            "hoverinfo": "text",
        }
    )


def _elections(view: View) -> pl.DataFrame:
    return view.db.once(
        """SELECT country, date, type, dimension, ideology, polarization, vote_covered FROM dimension_elections
           WHERE country = %(country)s AND dimension = %(dimension)s ORDER BY date""",
        country=the_country(view)[0],
        dimension=estimates.dimension(view),
    )


def _election_marks(elections: pl.DataFrame, target: str) -> list[Trace]:
    traces = []
    for kind, (label, symbol) in ELECTIONS.items():
        own = elections.filter(type=kind).drop_nulls(target)
        texts = [
            tooltip(f"{label}, {day_in_words(day)}: {value:.2f}", f"from {covered:.0f}% of the vote")
            for day, value, covered in own.select("date", target, "vote_covered").rows()
        ]
        marks = {"x": own["date"].to_list(), "y": own[target].round(3).to_list(), "name": label, "mode": "markers"}
        look = {"marker": {"symbol": symbol, "size": 11, "color": INK}, "hovertext": texts, "hoverinfo": "text"}
        if texts:
            traces.append(marks | look)
    return traces


def ballots(target: str, view: View) -> Chart:
    dimension = estimates.dimension(view)
    rows = _elections(view).drop_nulls(target)
    title = f"{wording.subject(target, dimension)} at the ballot box in {the_country(view)[1]}"
    note = "Every election that we hold, whatever the period. From the parties' vote shares and positions."
    layout = axes("", wording.scale(target, dimension), height=280, showlegend=True)
    return Chart(title, note, rows, _election_marks(rows, target), layout)


def dependence(view: View) -> Table:
    code, _ = the_country(view)
    week = max(estimates.weeks_of(estimates.polled_period(view)), default=None)
    rows = view.db.frame(
        """SELECT country, week, initcap(target) AS index, value, alternative, difference FROM position_dependence
           WHERE country = %(country)s AND week = %(week)s ORDER BY target""",
        country=code,
        week=week,
    )
    note = (
        "The same support, from left to right, with the parties placed by another source. We use the Chapel Hill "
        "experts' survey first. ParlGov averages older surveys. This difference is not part of the intervals."
    )
    columns = [
        Col("index", "Index", detail=lambda row: f"week of {day_in_words(row['week'])}"),
        Col("value", "As shown", "{:.2f}"),
        Col("alternative", "With ParlGov", "{:.2f}"),
        Col("difference", "Difference", "{:+z.2f}"),
    ]
    return Table("How much the source of positions matters", note, rows, columns)


def events(view: View) -> Table:
    period = estimates.polled_period(view)
    rows = view.db.frame(
        """SELECT country, date, kind, label FROM events
           WHERE country = %(country)s AND date BETWEEN %(since)s AND %(until)s ORDER BY date DESC, label""",
        country=the_country(view)[0],
        since=period.since,
        until=period.until,
    )
    columns = [Col("date", "Date"), Col("label", "What happened")]
    return Table("Votes and events", f"{period}. The charts mark them.", rows, columns, "We know of none.")


CHARTS: Charts = {
    **{f"series-{target}": partial(series, target) for target in TARGETS},
    **{f"ballots-{target}": partial(ballots, target) for target in TARGETS},
}
TABLES: Tables = {"position-dependence": dependence, "events": events}
