"""Europe's map in one week."""

from functools import partial
from pathlib import Path

import numpy as np
import orjson

from db.vocabulary import TARGETS
from web import estimates, wording
from web.charts import europe
from web.charts.drawing import Chart, Charts, Trace, axes, tooltip
from web.period import day_in_words
from web.state import View
from web.tables import Row

# Simplified from Natural Earth, which is in the public domain, and projected to equal areas.
OUTLINES = orjson.loads((Path(__file__).parent / "outlines.json").read_bytes())
# The colours of the lowest, the middle and the highest value.
PALETTES = {
    "ideology": [(179, 88, 6), (253, 243, 208), (84, 39, 136)],
    "polarization": [(240, 247, 250), (103, 169, 207), (8, 64, 104)],
}
NO_ESTIMATE = "#d9dde2"


def draw_map(target: str, view: View) -> Chart:
    dimension = estimates.dimension(view)
    week = europe.compared_weeks(view)[1]
    rows = estimates.estimates(view, target, view.countries, [week]).drop("stretch")
    ends = _ends(target, rows["value"].drop_nulls().to_list())
    by_country = {row["country"]: row for row in rows.to_dicts()}
    traces = [_country(view, code, by_country.get(code), target, ends) for code in OUTLINES]
    traces.append(_colour_bar(target, ends, wording.scale(target, dimension)))
    layout = axes(height=470, showlegend=False, xaxis={"visible": False}, yaxis={"visible": False, "scaleanchor": "x"})
    grey = "not chosen" if view.state.country else "no estimate"
    note = f"Week of {day_in_words(week)}. {wording.grounds_of_many(rows.to_dicts())} Grey: {grey}."
    title = f"{wording.subject(target, dimension)} across Europe"
    return Chart(title, note, rows.drop_nulls("value"), traces, layout, empty=europe.period(view).nothing)


def _ends(target: str, values: list[float]) -> tuple[float, float]:
    """The same in every week, unless a value lies outside them."""
    if target == "ideology":
        reach = max([2.0, *(np.ceil(abs(value - 5)) for value in values)])
        return 5 - reach, 5 + reach
    return min([2.0, *np.floor(values)]), max([7.0, *np.ceil(values)])


def _colour(target: str, ends: tuple[float, float], value: float) -> str:
    stops = np.linspace(*ends, 3)
    red, green, blue = (np.interp(value, stops, channel) for channel in zip(*PALETTES[target], strict=True))
    return f"rgb({red:.0f},{green:.0f},{blue:.0f})"


def _country(view: View, code: str, row: Row | None, target: str, ends: tuple[float, float]) -> Trace:
    name = view.db.countries.get(code, code)
    has_value = row is not None and row["value"] is not None
    return {
        "x": OUTLINES[code]["x"],
        "y": OUTLINES[code]["y"],
        "mode": "lines",
        "fill": "toself",
        "fillcolor": _colour(target, ends, row["value"]) if row and has_value else NO_ESTIMATE,
        "line": {"color": "#7c8794", "width": 0.6},
        "hoveron": "fills",
        "hoverinfo": "text",
        "text": tooltip(name, wording.number(row), wording.grounds(row)) if row else tooltip(name),
        "meta": {"link": view.link(f"/country/{code}")},
    }


def _colour_bar(target: str, ends: tuple[float, float], title: str) -> Trace:
    low, high = float(ends[0]), float(ends[1])
    scale = [[share, _colour(target, ends, low + share * (high - low))] for share in (0, 0.5, 1)]
    bar = {"orientation": "h", "thickness": 10, "len": 0.7, "y": 0, "yanchor": "top"}
    marker = {"color": [low], "colorscale": scale, "cmin": low, "cmax": high}
    marker["colorbar"] = bar | {"title": {"text": title, "side": "bottom"}}
    return {"x": [None], "y": [None], "mode": "markers", "hoverinfo": "skip", "marker": marker}


CHARTS: Charts = {f"map-{target}": partial(draw_map, target) for target in TARGETS}
