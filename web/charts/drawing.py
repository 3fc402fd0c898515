"""The look that all charts share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from html import escape
from itertools import cycle
from typing import Any

import polars as pl

from web.state import View

Trace = dict[str, Any]
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes tell lines apart without colour.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#888888"]
DASHES = ["solid", "solid", "solid", "dash", "dash", "dot", "dot", "dashdot"]
GROUPS = ["far left", "left", "centre-left", "centre-right", "right", "far right"]
SCALES = {"ideology": "Ideology (0 left, 10 right)", "polarization": "Polarization (0 to 10)"}


@dataclass
class Chart:
    title: str
    note: str
    rows: pl.DataFrame
    traces: list[Trace]
    layout: dict[str, Any]
    steps: list[dict[str, Any]] | None = None  # for a time slider: each week's points
    empty: str = "There is no data for this yet."


Charts = dict[str, Callable[[View], Chart]]


def plain(text: str) -> str:
    """Plotly reads some HTML in its labels."""
    return escape(text, quote=False)


def labels(texts: Iterable[str]) -> list[str]:
    return [plain(text) for text in texts]


def flag(country: str) -> str:
    return "".join(chr(ord(letter) + 0x1F1A5) for letter in country)


def axes(x: str = "", y: str = "", *, height: int = 340, from_zero: bool = False, **more: Any) -> dict[str, Any]:
    def axis(title: str) -> dict[str, Any]:
        return {"title": {"text": title, "standoff": 8}, "automargin": True, "gridcolor": "#eceff3", "zeroline": False}

    # Around a single point, Plotly would label a date axis in milliseconds.
    whole_days = {"tickformatstops": [{"dtickrange": [None, 86_399_999], "value": "%b %-d"}]}
    dated = whole_days if more.get("xaxis", {}).get("type") == "date" else {}
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "color": "#39434f"},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "dragmode": False,
        "hovermode": "closest",
        "xaxis": axis(x) | dated | more.pop("xaxis", {}),
        "yaxis": axis(y) | ({"rangemode": "tozero"} if from_zero else {}) | more.pop("yaxis", {}),
    }
    return layout | more


def lines(rows: pl.DataFrame, time: str, series: str, value: str, every: str = "1w") -> list[Trace]:
    """A line for each series, broken where a period has no value. Provisional points are hollow."""
    traces = []
    for ((name,), own), colour, dash in zip(rows.group_by(series, maintain_order=True), cycle(COLOURS), cycle(DASHES)):
        own = own.sort(time).upsample(time, every=every)
        missing = pl.col(value).is_null()
        is_open = own["provisional"].fill_null(False) if "provisional" in own.columns else [False] * len(own)
        is_alone = own.select(missing.shift(1, fill_value=True) & missing.shift(-1, fill_value=True)).to_series()
        traces.append(
            {
                "x": own[time].to_list(),
                "y": own[value].round(3).to_list(),
                "name": plain(name),
                "mode": "lines+markers",
                "line": {"color": colour, "dash": dash, "width": 2},
                "marker": {
                    "size": [7 if hollow or alone else 0 for hollow, alone in zip(is_open, is_alone, strict=True)],
                    "color": ["white" if hollow else colour for hollow in is_open],
                    "line": {"color": colour, "width": 1.5},
                    "opacity": 1,
                },
            }
        )
    return traces


def named_lines(rows: pl.DataFrame, time: str, names: Mapping[str, str], every: str = "1w") -> list[Trace]:
    """A line for each of these columns that has a value."""
    shown = {column: name for column, name in names.items() if rows[column].count()}
    index = [time, *{"provisional"} & set(rows.columns)]
    long = rows.select(*index, *shown).rename(shown).unpivot(index=index)
    return lines(long, time, "variable", "value", every) if shown else []


def numbered_lines(rows: pl.DataFrame, x: str, series: str, value: str) -> list[Trace]:
    return [
        {"x": own[x].to_list(), "y": own[value].round(3).to_list(), "name": plain(name), "mode": "lines+markers"}
        | {"line": {"color": colour, "dash": dash}}
        for ((name,), own), colour, dash in zip(
            rows.group_by(series, maintain_order=True), cycle(COLOURS), cycle(DASHES)
        )
    ]


def bars(names: Iterable[str], values: pl.Series, colours: str | list[str] = COLOURS[0]) -> list[Trace]:
    """Lying down, with the first at the top; use `bar_axes` with it."""
    return [
        {
            "type": "bar",
            "orientation": "h",
            "y": labels(names),
            "x": values.round(3).to_list(),
            "marker": {"color": colours},
        }
    ]


def bar_axes(x: str, count: int) -> dict[str, Any]:
    return axes(x, height=max(200, 70 + 21 * count), yaxis={"autorange": "reversed", "type": "category", "dtick": 1})
