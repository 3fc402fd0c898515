"""One country."""

from datetime import date, timedelta
from functools import partial
from typing import Any

import polars as pl

from db.vocabulary import TARGETS
from web.charts.drawing import COLOURS, SCALES, Chart, Charts, Trace, axes, bar_axes, bars, labels, lines
from web.state import BadRequest, View

LARGEST = 7
MOST_BARS = 12
DEFAULT_WEEKS = 160


def the_country(view: View) -> tuple[str, str]:
    if len(view.state.country) != 1:
        raise BadRequest("The parameter country must name one country, such as DE.")
    return view.state.country[0], view.db.countries[view.state.country[0]]


def period(view: View) -> tuple[date, date]:
    """By default, up to three years that end with the country's last posts."""
    first, last = view.db.once(
        "SELECT min(week), max(week) FROM country_weeks WHERE country = %(c)s", c=the_country(view)[0]
    ).row(0)
    today = view.db.as_of.date()
    if view.state.since:
        return view.state.since, today
    end = last if last and last < today - timedelta(weeks=52) else today
    return max(first or date.min, end - timedelta(weeks=DEFAULT_WEEKS)), end


def _elections(view: View) -> pl.DataFrame:
    return view.db.once(
        "SELECT date, type, ideology, polarization, vote_covered FROM elections WHERE country = %(c)s ORDER BY date",
        c=the_country(view)[0],
    )


def series(target: str, view: View) -> Chart:
    (code, name), (since, until), model = the_country(view), period(view), view.model(target)
    rows = view.db.frame(
        """SELECT country, week, model, value, low, high, ewma, basis, anchor_date, ballot_part, facebook_part,
           calibrated,
                  provisional, coalesce(reason, fallback_reason) AS reason
           FROM estimates WHERE country = %(c)s AND model = %(model)s AND week BETWEEN %(since)s AND %(until)s
           ORDER BY week""",
        c=code,
        model=model,
        since=since,
        until=until,
    )
    colour, traces = COLOURS[TARGETS.index(target)], list[Trace]()
    # A line and its band stop at each gap and at each new anchor or basis.
    stretch = pl.struct("anchor_date", "basis").rle_id()
    for number, own in enumerate(rows.with_columns(stretch=stretch).drop_nulls("value").partition_by("stretch")):
        weeks, first = own["week"].to_list(), {"showlegend": number == 0, "hoverinfo": "skip", "mode": "lines"}
        if own["low"].count():
            band = {"x": weeks + weeks[::-1], "y": own["high"].to_list() + own["low"].to_list()[::-1], "fill": "toself"}
            traces.append(
                first
                | band
                | {"name": "90% interval", "legendgroup": "band", "fillcolor": f"{colour}22", "line": {"width": 0}}
            )
        traces.append(
            first
            | {
                "x": weeks,
                "y": own["ewma"].to_list(),
                "name": "Smoothed",
                "legendgroup": "line",
                "line": {"color": colour, "width": 2.5},
            }
        )
    kind = (
        pl.when("provisional")
        .then(pl.lit("Provisional"))
        .when(basis="ballots")
        .then(pl.lit("Ballots only"))
        .otherwise(pl.lit("Week"))
    )
    dots: dict[str, Any] = {
        "Week": (colour, "circle", 5),
        "Ballots only": ("#7c8794", "square", 4),
        "Provisional": (colour, "circle-open", 9),
    }
    for (label,), own in rows.drop_nulls("value").group_by(kind, maintain_order=True):
        marker = dict(zip(("color", "symbol", "size"), dots[label], strict=True), opacity=0.65)
        traces.append(
            {
                "x": own["week"].to_list(),
                "y": own["value"].round(2).to_list(),
                "name": label,
                "mode": "markers",
                "marker": marker,
            }
        )
    held = _elections(view).filter(
        pl.col("date").is_between(pl.lit(rows["week"].min(), pl.Date), until + timedelta(days=7))
    )
    traces += _election_marks(held, target, "markers")
    note = f"Model {model}. " + (
        "The band should hold nine election results in ten. A step at an election is a new anchor, "
        "not a shift in that week."
        if rows["calibrated"].all()
        else "Uncalibrated: it was trained on other windows than it runs on, so it has no interval."
    )
    reasons = rows["reason"].drop_nulls()
    empty = f"No estimate: {reasons[-1]}." if len(reasons) else "This model has no estimate for this period."
    window = (
        {"range": [since - timedelta(weeks=8), until + timedelta(weeks=8)]}
        if len(rows) == 1 and since > date.min
        else {}
    )
    layout = axes("", SCALES[target], xaxis={"type": "date", **window}, showlegend=True)
    return Chart(
        f"{target.capitalize()} in {name}",
        note,
        rows if rows["value"].count() else rows.clear(),
        traces,
        layout,
        empty=empty,
    )


def _election_marks(elections: pl.DataFrame, target: str, mode: str) -> list[Trace]:
    styles = {"parliament": ("National election", "diamond", mode), "ep": ("European election", "star", "markers")}
    return [
        {"x": own["date"].to_list(), "y": own[target].round(2).to_list(), "name": label, "mode": drawn}
        | {"marker": {"symbol": symbol, "size": 11, "color": "#1d2733"}, "line": {"color": "#aab3bd"}}
        for kind, (label, symbol, drawn) in styles.items()
        if len(own := elections.filter(type=kind))
    ]


def ballots(target: str, view: View) -> Chart:
    rows = _elections(view)
    title = f"{target.capitalize()} at the ballot box in {the_country(view)[1]}"
    traces = _election_marks(rows, target, "lines+markers")
    return Chart(
        title, "From the parties' vote shares and positions.", rows, traces, axes("", SCALES[target], height=280)
    )


def shares(measure: str, view: View) -> Chart:
    (code, name), (since, until) = the_country(view), period(view)
    rows = view.db.frame(
        f"""SELECT date_trunc('month', week)::date AS month, party, avg({measure}_estimated) AS weekly,
           bool_or(provisional) AS provisional
            FROM party_weeks WHERE country = %(c)s AND platform = %(platform)s
            AND week BETWEEN %(since)s AND %(until)s GROUP BY 1, party_id, 2""",
        c=code,
        platform=view.platform,
        since=since,
        until=until,
    ).drop_nulls("weekly")
    largest = (
        rows.group_by("party").agg(pl.col("weekly").sum()).top_k(LARGEST, by="weekly").sort("party")["party"].to_list()
    )
    rows = rows.group_by(
        "month", party=pl.when(pl.col("party").is_in(largest)).then("party").otherwise(pl.lit("Others"))
    ).agg(pl.col("weekly").sum(), pl.col("provisional").any())
    rows = rows.with_columns(percent=(100 * pl.col("weekly") / pl.col("weekly").sum().over("month")).fill_nan(None))
    rows = rows.sort(pl.col("party") == "Others", "party", "month")
    what = measure.removesuffix("_total")
    note = "By month, among the parties that were observed. Hollow points are provisional."
    return Chart(
        f"Each party's share of {what} in {name}{view.on_platform}",
        note,
        rows,
        lines(rows, "month", "party", "percent", "1mo"),
        axes("", "Percent", from_zero=True),
    )


def moves(target: str, view: View) -> Chart:
    (code, name), model = the_country(view), view.model(target)
    rows = view.db.frame(
        """SELECT week, model, party, move FROM estimate_parties WHERE country = %(c)s AND model = %(model)s
           AND week = (
               SELECT max(week) FROM estimates WHERE country = %(c)s AND model = %(model)s
               AND basis <> 'ballots' AND week <= %(week)s)
           ORDER BY move DESC""",
        c=code,
        model=model,
        week=view.state.week or date.max,
    )
    shown = rows.top_k(MOST_BARS, by=pl.col("move").abs()).sort("move", descending=True)
    traces = bars(shown["party"], shown["move"], [COLOURS[int(move < 0)] for move in shown["move"]])
    note = f"Week of {rows['week'][0]}: each party's weight on Facebook, against its latest vote." if len(rows) else ""
    direction = "to the right" if target == "ideology" else "more polarized"
    empty = "No party moved it: this estimate has not used Facebook data yet."
    return Chart(
        f"Which parties moved {target} in {name}",
        note,
        rows,
        traces,
        bar_axes(f"Points {direction}", len(shown)),
        empty=empty,
    )


def spectrum(view: View) -> Chart:
    code, name = the_country(view)
    rows = view.db.frame(
        """SELECT date, party, left_right, vote_share FROM votes
           WHERE country = %(c)s AND latest AND type = 'parliament' AND left_right IS NOT NULL
           AND vote_share >= 2 ORDER BY left_right""",
        c=code,
    )
    x, y = rows["left_right"].round(2).to_list(), rows["vote_share"].to_list()
    stems = {"type": "bar", "x": x, "y": y, "width": 0.03, "marker": {"color": "#aab3bd"}, "hoverinfo": "skip"}
    heads = {
        "x": x,
        "y": y,
        "text": labels(rows["party"]),
        "mode": "markers+text",
        "textposition": "top center",
        "cliponaxis": False,
    }
    heads |= {"marker": {"size": 10, "color": COLOURS[0]}, "hoverinfo": "x+y+text"}
    layout = axes(
        "Position (0 left, 10 right)",
        "Percent of the vote",
        showlegend=False,
        barmode="overlay",
        xaxis={"range": [0, 10]},
    )
    note = f"Parties with 2% or more in the national election of {rows['date'][0]}." if len(rows) else ""
    return Chart(
        f"The parties of {name} from left to right",
        note,
        rows,
        [stems, heads],
        layout | {"margin": {"l": 10, "r": 10, "t": 25, "b": 10}},
    )


CHARTS: Charts = {
    **{f"{draw.__name__}-{target}": partial(draw, target) for draw in (series, ballots, moves) for target in TARGETS},
    "share-of-posts": partial(shares, "posts"),
    "share-of-reactions": partial(shares, "reactions_total"),
    "spectrum": spectrum,
}
