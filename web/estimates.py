"""The estimates that a reader has chosen. Every page takes them from here, so a week has one number everywhere."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl

from db.changes import change_between, split_between
from db.politics import DIMENSION_LABELS, LEFT_RIGHT
from db.vocabulary import monday_of
from web.period import Period, sunday_of
from web.state import DEFAULT_WEEKS, View

GROUNDS = "basis, data_date, data_age_days, polls, unplaced, unplaced_parties, provisional"
CHANGE_SCHEMA: dict[str, Any] = {
    "country": pl.String,
    "target": pl.String,
    "change": pl.Float64,
    "margin": pl.Float64,
    "notable": pl.Boolean,
}


def dimension(view: View) -> str:
    return view.choose("dimension", list(DIMENSION_LABELS))


def model(view: View, target: str) -> dict[str, Any]:
    """The reader's choice, or else the headline. Only the model of parties' support has further dimensions."""
    models = view.db.models.filter(target=target)
    chosen = view.choose(target, models["model"].to_list())
    if dimension(view) != LEFT_RIGHT:
        chosen = f"support-{target}"
    return next(iter(models.filter(model=chosen).to_dicts()), {"model": chosen, "label": chosen})


def dimension_options() -> dict[str, str]:
    """For the control, where the default has the empty value and so stays out of the URL."""
    return {"" if name == LEFT_RIGHT else name: label for name, label in DIMENSION_LABELS.items()}


def model_options(view: View, target: str) -> dict[str, str]:
    rows = view.db.models.filter(target=target).select("model", "label", "headline").rows()
    return {"" if headline else name: label for name, label, headline in rows}


def model_option(view: View, target: str) -> str:
    chosen = model(view, target)
    return "" if chosen.get("headline") else str(chosen["model"])


def follows_support(view: View, target: str) -> bool:
    return bool(model(view, target)["model"] == f"support-{target}")


def estimates(view: View, target: str, countries: Sequence[str], weeks: Sequence[date]) -> pl.DataFrame:
    """`stretch` changes wherever a step would come from the data and not from politics."""
    if dimension(view) == LEFT_RIGHT:
        source = f"""SELECT country, week, model, value, low, high, {GROUNDS}, anchor_date, ballot_stale,
                            coalesce(reason, fallback_reason) AS reason, series_break
                     FROM estimates WHERE model = %(model)s AND"""
    else:
        source = f"""SELECT country, week, %(model)s AS model, {target} AS value, {target}_low AS low,
                            {target}_high AS high, {GROUNDS}, NULL::date AS anchor_date,
                            NULL::boolean AS ballot_stale, reason, relisted AS series_break
                     FROM dimension_weeks WHERE dimension = %(dimension)s AND"""
    rows = view.db.once(
        f"{source} country = ANY(%(countries)s) AND week = ANY(%(weeks)s::date[]) ORDER BY country, week",
        model=model(view, target)["model"],
        dimension=dimension(view),
        countries=list(countries),
        weeks=list(weeks),
    )
    footing = pl.struct("country", "basis", pl.col("series_break").cum_sum())
    if not follows_support(view, target):
        footing = pl.struct(footing, "anchor_date")
    stretch = footing.rle_id().cast(pl.Int64)
    return rows.with_columns(dimension=pl.lit(dimension(view)), target=pl.lit(target), stretch=stretch)


def weeks_of(period: Period) -> list[date]:
    """Those that may have an estimate."""
    first = max(period.first_week, period.first or date.max)
    last = min(period.last_week, period.last or date.min)
    return [first + timedelta(weeks=number) for number in range((last - first).days // 7 + 1)]


def period(view: View, weeks: int = DEFAULT_WEEKS) -> Period:
    """By default it ends with the chosen models' last estimate, which for Facebook's may lie years back."""
    models = [model(view, target)["model"] for target in ("ideology", "polarization")]
    is_chosen = "country = ANY(%(countries)s)" if view.state.country else "true"
    weeks_with_values = f"SELECT week FROM estimates WHERE model = chosen.model AND value IS NOT NULL AND {is_chosen}"
    first, last = view.db.once(
        f"""SELECT min(({weeks_with_values} ORDER BY week LIMIT 1)),
                   max(({weeks_with_values} ORDER BY week DESC LIMIT 1))
            FROM unnest(%(models)s) chosen (model)""",
        models=models,
        countries=view.state.country,
    ).row(0)
    return view.period(first, last and min(sunday_of(last), view.db.as_of.date()), weeks)


def last_poll(view: View) -> date | None:
    """Of the chosen countries."""
    day: date | None = view.db.once(
        "SELECT max(last_poll) FROM party_support WHERE country = ANY(%(countries)s) AND week = %(week)s",
        countries=view.countries,
        week=monday_of(view.db.as_of.date()),
    ).item()
    return day


def polled_period(view: View) -> Period:
    """For charts over time. Where the polls have stopped, it reaches further back, so that it still shows some."""
    today = view.db.as_of.date()
    weeks_without = (today - (last_poll(view) or today)).days // 7
    return period(view, DEFAULT_WEEKS + max(weeks_without, 0))


def changes(view: View, target: str, countries: Sequence[str], earlier: date, later: date) -> pl.DataFrame:
    """A row for each country with an estimate in both weeks. Only the model of support has a test against noise."""
    if earlier >= later:
        return pl.DataFrame(schema=CHANGE_SCHEMA)
    if follows_support(view, target):
        only = countries[0] if len(countries) == 1 else None
        rows = change_between(view.db.conn, earlier, later, dimension(view), only)
        return pl.DataFrame(rows, CHANGE_SCHEMA).filter(target=target)
    # A step to a new anchor or basis is no movement, so it is left out.
    ends = estimates(view, target, countries, [earlier, later]).drop_nulls("value")
    moved = ends.group_by("country", "target", "stretch").agg(change=pl.col("value").diff().last())
    moved = moved.drop_nulls("change").with_columns(margin=None, notable=None)
    return moved.select(list(CHANGE_SCHEMA)).cast(pl.Schema(CHANGE_SCHEMA))


def part_from_positions(view: View, target: str, country: str, earlier: date, later: date) -> float | None:
    """How much of a change comes from parties being placed anew, and not from their support, if it is known."""
    if dimension(view) != LEFT_RIGHT or not follows_support(view, target):
        return None
    split = split_between(view.db.conn, country, earlier, later)
    return float(sum(row["points"] for row in split if (row["target"], row["cause"]) == (target, "position")))
