"""Each country's ideology against its polarization, with a slider for the week."""

from datetime import date
from math import ceil
from typing import Any

import polars as pl

from db.vocabulary import TARGETS
from web import estimates, wording
from web.charts.drawing import COLOURS, Chart, Charts, axes, tooltip
from web.charts.europe import side_by_side
from web.period import day_in_words
from web.state import View
from web.tables import Row

DEFAULT_WEEKS = 52
MOST_STEPS = 60
Pair = tuple[Row, Row]  # one country's ideology and polarization


def plane(view: View) -> Chart:
    period = estimates.period(view, DEFAULT_WEEKS)
    weeks = estimates.weeks_of(period)
    every = max(1, ceil(len(weeks) / MOST_STEPS))
    frames = [estimates.estimates(view, target, view.countries, weeks[::-every]) for target in TARGETS]
    rows = side_by_side(frames, ["country", "week"]).drop_nulls(TARGETS).sort("week", "country")
    steps = [_step(view, week, pairs) for week, pairs in sorted(_pairs(*frames).items())]
    trace = {
        "mode": "markers+text",
        "marker": {"color": COLOURS[0], "size": 10, "opacity": 0.75},
        "textposition": "top center",
        "textfont": {"size": 11},
        "hoverinfo": "text",
        "meta": {"links": {code: view.link(f"/country/{code}") for code in view.db.countries}},
    }
    dimension = estimates.dimension(view)
    layout = axes(height=520, showlegend=False)
    for axis, target in zip(("xaxis", "yaxis"), TARGETS, strict=True):
        layout[axis]["title"]["text"] = f"{target.capitalize()} ({wording.scale(target, dimension)})"
        layout[axis]["range"] = rows.select(low=pl.col(target).min() - 0.2, high=pl.col(target).max() + 0.4).row(0)
    title = f"{wording.subject('ideology', dimension)} against polarization"
    note = f"{period}, in steps of {wording.count(every, 'week')}."
    return Chart(title, note, rows, [trace], layout, steps, period.nothing)


def _pairs(ideology: pl.DataFrame, polarization: pl.DataFrame) -> dict[date, list[Pair]]:
    others = {(row["week"], row["country"]): row for row in polarization.drop_nulls("value").to_dicts()}
    weeks: dict[date, list[Pair]] = {}
    for row in ideology.drop_nulls("value").to_dicts():
        if other := others.get((row["week"], row["country"])):
            weeks.setdefault(row["week"], []).append((row, other))
    return weeks


def _step(view: View, week: date, pairs: list[Pair]) -> dict[str, Any]:
    tooltips = [
        tooltip(
            view.db.countries[ideology["country"]],
            f"Ideology {wording.number(ideology)}",
            f"Polarization {wording.number(polarization)}",
            wording.grounds_of_both(ideology, polarization),
        )
        for ideology, polarization in pairs
    ]
    return {
        "week": week,
        "label": f"Week of {day_in_words(week)}",
        "grounds": "Ideology: " + wording.grounds_of_many([ideology for ideology, _ in pairs]),
        "x": [round(ideology["value"], 2) for ideology, _ in pairs],
        "y": [round(polarization["value"], 2) for _, polarization in pairs],
        "countries": [ideology["country"] for ideology, _ in pairs],
        "tooltips": tooltips,
    }


CHARTS: Charts = {"plane": plane}
