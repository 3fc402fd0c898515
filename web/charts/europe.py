"""All countries at once."""

from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl

from db.vocabulary import TARGETS
from web.charts.drawing import SCALES, Chart, Charts, Trace, axes, flag, plain
from web.state import View

# Simplified from Natural Earth, which is in the public domain, and projected to equal areas.
OUTLINES = orjson.loads((Path(__file__).parent / "outlines.json").read_bytes())
# The colours of the lowest, middle and highest value, and those two ends.
PALETTES = {
    "ideology": ([(179, 88, 6), (253, 243, 208), (84, 39, 136)], 3.0, 7.0),
    "polarization": ([(240, 247, 250), (103, 169, 207), (8, 64, 104)], 1.5, 7.0),
}
MOVE_WEEKS = 12
SLIDER_WEEKS = 160


def chosen_week(view: View) -> date:
    """By default the last week with a value: a Facebook-only model may end long before today."""
    last = view.db.once(
        "SELECT max(week) FROM estimates WHERE model = %(model)s AND value IS NOT NULL", model=view.model("ideology")
    )
    return view.state.week or last.item() or view.db.as_of.date()


def estimates(view: View, target: str, since: date, until: date) -> pl.DataFrame:
    rows = view.db.frame(
        """SELECT country, week, model, ewma, value, low, high, basis, anchor_date, provisional, ballot_stale
           FROM estimates WHERE model = %(model)s AND week BETWEEN %(since)s AND %(until)s ORDER BY week, country""",
        model=view.model(target),
        since=since,
        until=until,
    )
    return rows.with_columns(name=pl.col("country").replace(view.db.countries))


def draw_map(target: str, view: View) -> Chart:
    week = chosen_week(view)
    rows = estimates(view, target, week, week)
    palette, low, high = PALETTES[target]

    def colour(value: float) -> str:
        channels = (np.interp(value, np.linspace(low, high, 3), stops) for stops in zip(*palette, strict=True))
        return "rgb({:.0f},{:.0f},{:.0f})".format(*channels)

    scale = [[share, colour(low + share * (high - low))] for share in (0, 0.5, 1)]
    values = dict(rows.drop_nulls("ewma").select("country", "ewma").rows())
    traces: list[Trace] = []
    for code, outline in OUTLINES.items():
        fill = colour(values[code]) if code in values else "#d9dde2"
        edge = {"color": "#7c8794", "width": 0.6}
        traces.append(
            {
                "x": outline["x"],
                "y": outline["y"],
                "mode": "lines",
                "fill": "toself",
                "fillcolor": fill,
                "line": edge,
                "hoverinfo": "skip",
            }
        )
    shown = [code for code in OUTLINES if code in values]
    bar = {
        "orientation": "h",
        "thickness": 10,
        "len": 0.7,
        "y": 0,
        "yanchor": "top",
        "title": {"text": SCALES[target], "side": "bottom"},
    }
    traces.append(
        {
            **{axis: [OUTLINES[code]["centre"][i] for code in shown] for i, axis in enumerate("xy")},
            "mode": "markers",
            "hovertext": [f"{plain(view.db.countries[code])}: {values[code]:.2f}" for code in shown],
            "hoverinfo": "text",
            "customdata": [f"/country/{code}" for code in shown],
            "marker": {"size": 22, "opacity": 0, "color": [values[code] for code in shown], "colorscale": scale}
            | {"cmin": low, "cmax": high, "colorbar": bar},
        }
    )
    layout = axes(height=470, showlegend=False, xaxis={"visible": False}, yaxis={"visible": False, "scaleanchor": "x"})
    note = f"Smoothed, in the week of {week}{' (provisional)' if rows['provisional'].any() else ''}. Grey: no estimate."
    return Chart(f"{target.capitalize()} across Europe", note, rows.drop_nulls("ewma"), traces, layout)


def plane(view: View) -> Chart:
    week = chosen_week(view)
    since = view.state.since or week - timedelta(weeks=SLIDER_WEEKS)
    ideology, polarization = (estimates(view, target, since, week).rename({"ewma": target}) for target in TARGETS)
    rows = ideology.join(polarization, on=["country", "week"], maintain_order="left").drop_nulls(TARGETS)
    rows = rows.select("country", "name", "week", *TARGETS, "basis", "provisional")
    steps = [
        {
            "week": day,
            "provisional": own["provisional"].any(),
            "x": own["ideology"].round(2).to_list(),
            "y": own["polarization"].round(2).to_list(),
            "countries": own["country"].to_list(),
        }
        for (day,), own in rows.group_by("week", maintain_order=True)
    ]
    names = {code: [flag(code), plain(name)] for code, name in view.db.countries.items()}
    ranges: dict[str, Any] = {
        f"{axis}axis": {"range": rows.select(low=pl.col(target).min() - 0.2, high=pl.col(target).max() + 0.4).row(0)}
        for axis, target in zip("xy", TARGETS, strict=True)
    }
    trace = {
        "mode": "text",
        "meta": names,
        "textfont": {"size": 11},
        "hovertemplate": "%{hovertext}: %{x}, %{y}<extra></extra>",
    }
    note = "Smoothed estimates. Move the slider, or press play."
    return Chart(
        "Ideology against polarization", note, rows, [trace], axes(*SCALES.values(), height=520, **ranges), steps
    )


def table(view: View) -> pl.DataFrame:
    """Biggest movers first. A change across a new anchor or basis is no movement, and is left blank."""
    week = chosen_week(view)
    frames = []
    for target in TARGETS:
        is_steady = (
            (pl.col("anchor_date").n_unique() == 1) & (pl.col("basis").n_unique() == 1) & (pl.len() > MOVE_WEEKS)
        )
        frames.append(
            estimates(view, target, week - timedelta(weeks=MOVE_WEEKS), week)
            .group_by("country", "name")
            .agg(
                pl.col("basis", "ballot_stale").last(),
                pl.col("ewma").last().alias(target),
                pl.when(is_steady & (pl.col("basis").last() != "ballots"))
                .then(pl.col("ewma").last() - pl.col("ewma").first())
                .alias(f"{target}_change"),
            )
        )
    moved = pl.max_horizontal(pl.col("^.*_change$").abs())
    return (
        frames[0]
        .join(frames[1], on="country", how="left")
        .sort(moved, "name", descending=[True, False], nulls_last=True)
    )


CHARTS: Charts = {f"map-{target}": partial(draw_map, target) for target in TARGETS} | {"plane": plane}
