"""Self-contained HTML reports of a fit and of a validation."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from web.assets import PLOTLY, templates
from web.charts.drawing import COLOURS

Figure = dict[str, Any]


@dataclass
class Section:
    title: str
    text: str = ""
    figure: Figure | None = None
    rows: list[dict[str, Any]] = field(default_factory=list)


def render(title: str, sections: list[Section]) -> str:
    return templates.get_template("report.html").render(
        title=title, sections=sections, plotly=PLOTLY.read_text("utf-8")
    )


def search_sections(
    target: str, candidates: pl.DataFrame, indices: pl.DataFrame, lasso: dict[str, float]
) -> list[Section]:
    """The paper's figures 5, 6 and 7, its table 3, and its appendix's Lasso."""
    names, kept = indices.columns, candidates.drop_nulls("rank")
    best = {(a, b): r2 for a, b, r2 in kept.group_by("first", "second").agg(pl.col("r2").max()).rows()}
    by_pair = [[best.get((a, b), best.get((b, a))) for a in names] for b in names]
    chosen = candidates.filter(terms=candidates["terms"][0]).sort("window_days")
    days = chosen["window_days"].to_list()
    lines = [
        {"x": days, "y": chosen[name].to_list(), "name": name.upper(), "mode": "lines+markers"}
        for name in ("r2", "rmse")
    ]
    return [
        Section(
            f"{target}: the best candidates",
            f"{len(kept)} of {len(candidates)} candidates pass the filters for correlation, significance and VIF.",
            rows=candidates.head(15)
            .select("rank", "terms", "window_days", "r2", "rmse", "correlation", "vif", "largest_p", "dropped_because")
            .to_dicts(),
        ),
        Section(
            f"{target}: correlation of the features' indices",
            figure=_heatmap(names, indices.corr().fill_nan(None).rows()),
        ),
        Section(
            f"{target}: each pair's best R2", "A blank pair was dropped in every window.", _heatmap(names, by_pair)
        ),
        Section(f"{target}: sensitivity to the window", chosen["terms"][0], _figure(lines, "Window in days", "")),
        Section(
            f"{target}: Lasso",
            "All features at once, in the best window.",
            rows=[{"name": k, "value": v} for k, v in lasso.items()],
        ),
    ]


def validation_sections(scores: pl.DataFrame, summary: pl.DataFrame) -> list[Section]:
    sections = [
        Section(
            "Overall",
            "RMSE of each model, and of each baseline on the same elections. "
            "The Facebook gain is how much lower the RMSE "
            "is than that of the ballot part alone, with a 90% interval. Intervals can only be checked at elections.",
            rows=summary.to_dicts(),
        )
    ]
    for (target,), rows in scores.group_by("target", maintain_order=True):
        rows = rows.with_columns(election=pl.format("{} {}", "country", "date"))
        ends = [rows["actual"].min(), rows["actual"].max()]
        points: list[Figure] = [{"x": ends, "y": ends, "mode": "lines", "name": "exact", "line": {"color": "#aaa"}}]
        points += [
            {
                "x": own["actual"].to_list(),
                "y": own["predicted"].to_list(),
                "text": own["election"].to_list(),
                "name": name,
            }
            | {"mode": "markers", "visible": True if own["model_version"][0] else "legendonly"}
            for (name,), own in rows.group_by("model", maintain_order=True)
        ]
        table = rows.pivot("model", index=["election", "actual"], values="predicted", aggregate_function="first")
        sections.append(
            Section(f"{target}: election by election", "", _figure(points, "Actual", "Predicted"), table.to_dicts())
        )
    return sections


def _heatmap(names: list[str], values: list[Any]) -> Figure:
    trace = {"type": "heatmap", "x": names, "y": names, "z": values, "colorscale": "Viridis", "hoverongaps": False}
    return _figure([trace], "", "", height=260 + 22 * len(names))


def _figure(traces: list[Figure], x: str, y: str, height: int = 440) -> Figure:
    axes = {f"{axis}axis": {"title": {"text": text}, "automargin": True} for axis, text in (("x", x), ("y", y))}
    layout = {"height": height, "margin": {"t": 20}, "colorway": COLOURS, **axes}
    return {"data": traces, "layout": layout, "config": {"showSendToCloud": False, "displaylogo": False}}
