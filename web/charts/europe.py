"""All countries at once: what changed, and where they stand."""

from datetime import date
from functools import partial

import polars as pl

from db.vocabulary import TARGETS
from web import estimates, wording
from web.charts.drawing import COLOURS, GREY, Chart, Charts, bar_axes, labels, tooltip
from web.period import Period, day_in_words
from web.state import View
from web.tables import Col, Row, Table, Tables

CHANGE_WEEKS = 13
ESTIMATE_COLUMNS = ["value", "low", "high", "basis", "model", "data_age_days", "provisional", "reason"]


def period(view: View) -> Period:
    return estimates.period(view, CHANGE_WEEKS)


def compared_weeks(view: View) -> tuple[date, date]:
    """The first and the last week of the period that have estimates."""
    weeks = estimates.weeks_of(period(view)) or [period(view).last_week]
    return weeks[0], weeks[-1]


def between(view: View) -> str:
    earlier, later = compared_weeks(view)
    return f"between the weeks of {day_in_words(earlier)} and {day_in_words(later)}"


def standings(view: View, target: str) -> pl.DataFrame:
    """A row for each country that has a row in the period's last week, with its change since the first."""
    earlier, later = compared_weeks(view)
    countries = view.countries
    rows = estimates.estimates(view, target, countries, [later]).drop("stretch")
    changes = estimates.changes(view, target, countries, earlier, later)
    rows = rows.join(changes, on=["country", "target"], how="left")
    return rows.with_columns(name=pl.col("country").replace(view.db.countries), change_since=earlier)


def notable_changes(view: View) -> list[Row]:
    """The largest first."""
    rows = pl.concat(standings(view, target) for target in TARGETS).filter("notable")
    return rows.sort(pl.col("change").abs(), descending=True).to_dicts()


def draw_changes(target: str, view: View) -> Chart:
    dimension = estimates.dimension(view)
    rows = standings(view, target).drop_nulls("change").sort("change", "name", descending=[True, False])
    traces = []
    for is_notable, name, colour in ((True, "More than noise", COLOURS[1]), (False, "Not shown to be more", GREY)):
        own = rows.filter(pl.col("notable").fill_null(False) == is_notable)
        traces.append(
            {
                "x": own["change"].round(3).to_list(),
                "y": labels(own["name"]),
                "error_x": {"array": own["margin"].round(3).to_list(), "width": 0, "color": colour},
                "name": name,
                "mode": "markers",
                "marker": {"color": colour, "size": 8},
                "hovertext": [_change_tooltip(row) for row in own.to_dicts()],
                "hoverinfo": "text",
                "customdata": [view.link(f"/country/{code}") for code in own["country"]],
            }
        )
    layout = bar_axes(f"Points {wording.direction(target, dimension, 1)}", len(rows))
    layout["yaxis"] |= {"categoryorder": "array", "categoryarray": labels(rows["name"])}
    layout["xaxis"] |= {"zeroline": True, "zerolinecolor": GREY}
    note = f"The change {between(view)}. A line shows how far noise reaches. "
    note += wording.grounds_of_many(rows.to_dicts())
    empty = "This needs estimates of the same kind in the period's first and last week."
    return Chart(f"{wording.subject(target, dimension)}: what changed", note, rows, traces, layout, empty=empty)


def _change_tooltip(row: Row) -> str:
    change = f"{row['name']}: {row['change']:+z.2f}, {wording.noise(row)}"
    return tooltip(change, f"Ends at {wording.number(row)}", wording.grounds(row))


def table(view: View) -> Table:
    frames = [standings(view, target) for target in TARGETS]
    rows = side_by_side(frames, ["country", "name", "week", "change_since"], ["change", "margin", "notable"])
    rows = rows.join(frames[0].select("country", "ballot_stale"), on="country", how="left")
    is_notable = pl.any_horizontal(pl.col("^.*_notable$").fill_null(False))
    moved = pl.max_horizontal(pl.col("^.*_change$").abs())
    rows = rows.sort(is_notable, moved, "name", descending=[True, True, False], nulls_last=True)
    columns = [Col("name", "Country", link=lambda row: view.link(f"/country/{row['country']}"), detail=_grounds)]
    for target in TARGETS:
        columns += [
            Col(target, target.capitalize(), "{:.2f}", detail=partial(_interval, target)),
            Col(f"{target}_change", "Change", "{:+z.2f}", detail=partial(_noise, target)),
        ]
    note = f"In the week of {day_in_words(compared_weeks(view)[1])}, with 90% intervals and the change {between(view)}."
    return Table("Countries, the largest changes first", note, rows, columns, period(view).nothing)


def _column(target: str, name: str) -> str:
    return target if name == "value" else f"{target}_{name}"


def side_by_side(frames: list[pl.DataFrame], keys: list[str], more: list[str] | None = None) -> pl.DataFrame:
    """Ideology's rows beside polarization's."""
    ideology, polarization = (
        frame.select(*keys, *(pl.col(name).alias(_column(target, name)) for name in ESTIMATE_COLUMNS + (more or [])))
        for target, frame in zip(TARGETS, frames, strict=True)
    )
    return ideology.join(polarization, on=keys, how="full", coalesce=True)


def _of_target(row: Row, target: str) -> Row:
    return {name: row.get(_column(target, name)) for name in (*ESTIMATE_COLUMNS, "margin", "notable")}


def _grounds(row: Row) -> str:
    text = wording.grounds_of_both(*(_of_target(row, target) for target in TARGETS))
    return f"{text}; an election's result is missing" if row["ballot_stale"] else text


def _interval(target: str, row: Row) -> str:
    return "" if row[target] is None else wording.interval(_of_target(row, target))


def _noise(target: str, row: Row) -> str:
    return "" if row[f"{target}_change"] is None else wording.noise(_of_target(row, target))


CHARTS: Charts = {f"changes-{target}": partial(draw_changes, target) for target in TARGETS}
TABLES: Tables = {"countries": table}
