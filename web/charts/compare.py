"""Any countries or parties, on one measure."""

from dataclasses import dataclass
from itertools import cycle

import polars as pl

from db.vocabulary import TARGETS
from web import estimates, wording
from web.charts import months
from web.charts.colours import other_colours, told_apart
from web.charts.drawing import Chart, Charts, axes, band, line, time_axis, tooltip
from web.charts.indices import with_tooltips
from web.charts.support import support_line, support_rows
from web.measures import MEASURES, adds_up
from web.period import Period, day_in_words
from web.state import View

HEIGHT = 460
MOST_BANDS = 4  # more would hide each other


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    country: str
    party_id: int | None


def chosen(view: View) -> list[Series]:
    db = view.db
    parties = [
        Series(f"{party['short_name']} ({party['country']})", db.party_colour(one), party["country"], one)
        for one in view.state.party
        if (party := db.parties[one])
    ]
    colours = cycle(other_colours(party.colour for party in parties))
    return [Series(db.countries[code], next(colours), code, None) for code in view.state.country] + parties


def the_measure(view: View) -> str:
    """Parties have no indices, so parties alone are compared on their support."""
    measure = view.choose("measure", list(MEASURES))
    only_parties = view.state.party and not view.state.country
    return "support" if only_parties and view.state.measure is None else measure


def period(view: View) -> Period:
    if the_measure(view) in (*TARGETS, "support"):
        return estimates.polled_period(view.narrowed(country=sorted({one.country for one in chosen(view)})))
    return view.posts_period()


def compare(view: View) -> Chart:
    measure = the_measure(view)
    if measure in TARGETS:
        chart = _indices(view, measure)
    elif measure == "support":
        chart = _support(view)
    else:
        chart = _posts(view, measure)
    if view.state.by == "month" and measure not in months.MEASURES:
        chart.note += " This measure exists only by week."
    drawn = set(chart.rows["series"])
    if missing := [one.name for one in chosen(view) if one.name not in drawn]:
        chart.note += f" Without data on this measure: {', '.join(missing)}."
    chart.empty = period(view).nothing if chosen(view) else "Add a country or a party by its name."
    return chart


def _indices(view: View, target: str) -> Chart:
    span = period(view)
    dimension = estimates.dimension(view)
    rows = estimates.estimates(view, target, view.state.country, estimates.weeks_of(span)).drop_nulls("value")
    bands, lines, latest = [], [], []
    for one in chosen(view):
        if one.party_id is None and len(own := rows.filter(country=one.country)):
            bands.append(band(own, one.name, one.colour) | {"legendgroup": one.country, "showlegend": False})
            trace = line(with_tooltips(own, one.name), "week", "value", one.name, one.colour)
            lines.append(trace | {"legendgroup": one.country})
            latest.append(own.row(-1, named=True))
    has_bands = len(bands) <= MOST_BANDS
    note = f"{span}. Model: {estimates.model(view, target)['label']}. A line breaks where what it rests on changes."
    if latest:
        note += f" Each line's last week: {wording.grounds_of_many(latest)}"
    layout = axes("", wording.scale(target, dimension), height=HEIGHT, showlegend=True, xaxis=time_axis(span))
    rows = rows.select(pl.col("country").replace(view.db.countries).alias("series"), pl.exclude("stretch"))
    traces = (bands if has_bands else []) + told_apart(lines)
    return Chart(wording.subject(target, dimension), note, rows.rename({"value": target}), traces, layout)


def _support(view: View) -> Chart:
    span = period(view)
    names = {one.party_id: one.name for one in chosen(view) if one.party_id}
    rows = support_rows(view, span, sorted({one.country for one in chosen(view)}), view.state.party)
    rows = rows.with_columns(series=pl.col("party_id").replace_strict(names, default=None, return_dtype=pl.String))
    lines = [support_line(view, own, own["series"][0]) for own in rows.partition_by("party_id")]
    layout = axes("", "Percent", height=HEIGHT, from_zero=True, showlegend=True, xaxis=time_axis(span))
    note = f"{span}. Our estimate from polls and ballots; each point's tooltip has its interval and what it rests on."
    return Chart("Support", note, rows, told_apart(lines), layout)


def _posts(view: View, measure: str) -> Chart:
    span = period(view)
    by = "month" if view.state.by == "month" and measure in months.MEASURES else "week"
    party_ids = sorted({*view.state.party, *months.posting_parties(view, span, view.state.country)})
    if by == "month":
        values = months.party_months(view, span, measure, party_ids).rename({"part_month": "incomplete"})
    else:
        values = _party_weeks(view, span, measure, party_ids)
    total = pl.col("value").sum() if adds_up(measure) else pl.col("value").mean()
    frames = [values.clear().select(pl.lit("").alias("series"), by, "value", "incomplete")]
    lines = []
    for one in chosen(view):
        own = values.filter(party_id=one.party_id) if one.party_id else values.filter(country=one.country)
        own = own.group_by(by).agg(total, pl.col("incomplete").any()).sort(by)
        if own.is_empty():
            continue
        frames.append(own.select(pl.lit(one.name).alias("series"), pl.all()))
        points = own.with_columns(provisional="incomplete", tooltip=pl.Series(_tooltips(one.name, by, own)))
        lines.append(line(points, by, "value", one.name, one.colour, "1mo" if by == "month" else "1w"))
    note = f"{span}." if by == "month" else f"{span.in_weeks}."
    if view.state.country:
        note += f" A country's value is the {'sum' if adds_up(measure) else 'mean'} of its observed parties'."
    note += f" {months.PART_MONTHS}" if by == "month" else " A hollow point is not all covered, or not yet final."
    axis = months.month_axis(span) if by == "month" else time_axis(span)
    layout = axes(height=HEIGHT, from_zero=True, showlegend=True, xaxis=axis)
    title = f"{MEASURES[measure]}, by {by}{view.on_platform}"
    return Chart(title, note, pl.concat(frames).rename({"value": measure}), told_apart(lines), layout)


def _party_weeks(view: View, span: Period, measure: str, party_ids: list[int]) -> pl.DataFrame:
    return view.db.frame(
        f"""SELECT country, party_id, week, {measure}::float8 AS value, provisional OR coverage < 0.999 AS incomplete
            FROM party_weeks
            WHERE party_id = ANY(%(parties)s::integer[]) AND platform = %(platform)s AND {measure} IS NOT NULL
              AND week BETWEEN %(first_week)s AND %(last_week)s""",
        parties=party_ids,
        platform=view.platform,
        **span.bounds,
    )


def _tooltips(name: str, by: str, rows: pl.DataFrame) -> list[str]:
    texts = []
    for day, value, is_incomplete in rows.rows():
        number = f"{value:,.1f}".removesuffix(".0")
        if by == "month":
            texts.append(months.month_tooltip(name, day, number, is_incomplete))
        else:
            texts.append(tooltip(f"{name}, week of {day_in_words(day)}: {number}", "Incomplete" * is_incomplete))
    return texts


CHARTS: Charts = {"compare": compare}
