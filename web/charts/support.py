"""Parties' support, with the polls behind it."""

from datetime import date
from math import ceil

import polars as pl

from web import estimates, wording
from web.charts.colours import party_column, told_apart
from web.charts.drawing import GREY, Chart, Charts, Trace, axes, band, labels, line, time_axis, tooltip
from web.charts.indices import mark_events
from web.period import Period, day_in_words
from web.state import View, the_country, the_party
from web.tables import Col, Row, Table, Tables

MOST_LINES = 10
MOST_DOTS = 3000  # a browser draws more too slowly
MANY_POLLS = 150
LEAST_NAMED_SHARE = 2


def support_rows(view: View, period: Period, countries: list[str], party_ids: list[int] | None = None) -> pl.DataFrame:
    """A joint list that is asked for, and has no estimate of its own, has the sum of its members'."""
    return view.db.once(
        """WITH support AS (
               SELECT country, party_id, party, week, share, low, high, basis, last_poll, last_ballot FROM party_support
               WHERE country = ANY(%(countries)s) AND week BETWEEN %(first_week)s AND %(last_week)s
           ), member AS (
               SELECT party_id, other_party_id AS list_id, other_party AS list,
                      count(*) OVER (PARTITION BY other_party_id) AS members
               FROM party_relations WHERE relation = 'member of' AND other_party_id = ANY(%(parties)s::integer[])
                 AND other_party_id NOT IN (SELECT party_id FROM support)
           )
           SELECT * FROM support WHERE %(parties)s::integer[] IS NULL OR party_id = ANY(%(parties)s::integer[])
           UNION ALL
           SELECT country, list_id, list, week, sum(share), NULL, NULL, min(basis), max(last_poll), max(last_ballot)
           FROM support JOIN member USING (party_id)
           GROUP BY country, list_id, list, week, members HAVING count(*) = members
           ORDER BY party_id, week""",
        countries=countries,
        parties=party_ids,
        **period.bounds,
    )


def support_line(view: View, rows: pl.DataFrame, name: str) -> Trace:
    texts = [
        tooltip(f"{name}, week of {day_in_words(row['week'])}", _share_in_words(row), _grounds(row))
        for row in rows.to_dicts()
    ]
    colour = view.db.party_colour(rows["party_id"][0])
    return line(rows.with_columns(tooltip=pl.Series(texts)), "week", "share", name, colour)


def _share_in_words(row: Row) -> str:
    if row["low"] is None:
        return f"{row['share']:.1f}%, the sum of its members (no interval)"
    return f"{row['share']:.1f}% (90% interval {row['low']:.1f} to {row['high']:.1f})"


def _grounds(row: Row) -> str:
    if row["basis"] == "polls" and row["last_poll"]:
        return f"from the country's polls up to {day_in_words(row['last_poll'])}"
    return f"from ballots up to {day_in_words(row['last_ballot'])}" if row["last_ballot"] else "from ballots"


def of_country(view: View) -> Chart:
    code, name = the_country(view)
    period = estimates.polled_period(view)
    chart = _draw(view, f"Support for the parties in {name}", period, support_rows(view, period, [code]))
    mark_events(view, period, chart.traces, chart.layout)
    return chart


def of_party(view: View) -> Chart:
    party = the_party(view)
    period = party_period(view)
    rows = support_rows(view, period, [party["country"]], [party["party_id"]])
    return _draw(view, f"Support for {party['short_name']}", period, rows)


def party_period(view: View) -> Period:
    return estimates.polled_period(view.narrowed(country=[the_party(view)["country"]]))


def _draw(view: View, title: str, period: Period, rows: pl.DataFrame) -> Chart:
    sizes = rows.group_by("party_id").agg(pl.col("share").sum(), peak=pl.col("share").max())
    visible = sizes.filter((pl.col("peak") >= LEAST_NAMED_SHARE) | (pl.len() == 1))
    drawn = visible.sort("share", "party_id", descending=True)["party_id"].head(MOST_LINES).to_list()
    joint_lists = _joint_lists(view, drawn)
    polls = _polls(view, period, rows["country"].unique().to_list(), [*drawn, *joint_lists])
    every = max(1, ceil(len(polls) / MOST_DOTS))
    dots = polls.filter(pl.col("poll_id").rank("dense") % every == 0)
    behind: list[Trace] = []
    lines = []
    for party_id in drawn:
        own = rows.filter(party_id=party_id).with_columns(stretch=0)
        name = own["party"][0]
        colour = view.db.party_colour(party_id)
        hidden = {"legendgroup": str(party_id), "showlegend": False}
        behind += [band(own, name, colour) | hidden, _dots(dots.filter(party_id=party_id), name, colour) | hidden]
        lines.append(support_line(view, own, name) | {"legendgroup": str(party_id)})
    for own in dots.filter(pl.col("party_id").is_in(joint_lists)).partition_by("party_id"):
        behind.append(_dots(own, f"{own['party'][0]} together", view.db.party_colour(own["party_id"][0])))
    lines_are = "our estimate with its 90% interval" if rows["low"].count() else "the sum of its members' estimates"
    note = f"{period}. A line is {lines_are}{_about_polls(polls, joint_lists, every)}"
    if len(sizes) > len(drawn):
        note += f" The {len(drawn)} largest of {len(sizes)} parties."
    if len(rows):
        note += f" The last week is estimated {_grounds(rows.sort('week', 'share').row(-1, named=True))}."
    both = pl.concat(
        [rows.with_columns(kind=pl.lit("estimate")), polls.with_columns(kind=pl.lit("poll"))], how="diagonal"
    )
    layout = axes("", "Percent", height=440, from_zero=True, xaxis=time_axis(period), showlegend=True)
    return Chart(title, note, both, behind + told_apart(lines), layout, empty=period.nothing)


def _about_polls(polls: pl.DataFrame, joint_lists: list[int], every: int) -> str:
    if polls.is_empty():
        return ". There are no polls in this period."
    text = ", and a dot is a poll. A party that polls do not name rests on its last result."
    together = polls.filter(pl.col("party_id").is_in(joint_lists))["party"].unique(maintain_order=True).to_list()
    if together:
        text += f" Polls give {' and '.join(together)} as one figure, which we split among the members."
    if every > 1:
        text += f" One poll in {every} is drawn."
    if "europe-elects" in polls["source"]:
        text += " Polls: Europe Elects."
    return text


def _joint_lists(view: View, party_ids: list[int]) -> list[int]:
    """Those that these parties belong to, and that have no line of their own."""
    return view.db.frame(
        """SELECT DISTINCT other_party_id FROM party_relations
           WHERE relation = 'member of' AND party_id = ANY(%(parties)s::integer[])
             AND other_party_id <> ALL(%(parties)s::integer[])""",
        parties=party_ids,
    )["other_party_id"].to_list()


def _polls(view: View, period: Period, countries: list[str], party_ids: list[int]) -> pl.DataFrame:
    return view.db.frame(
        """SELECT country, party_id, party, share, poll_id, pollster, fieldwork_end, sample_size, source FROM polls
           WHERE country = ANY(%(countries)s) AND party_id = ANY(%(parties)s::integer[])
             AND used AND scope = 'national' AND region IS NULL AND fieldwork_end BETWEEN %(since)s AND %(until)s
           ORDER BY fieldwork_end, poll_id, party_id""",
        countries=countries,
        parties=party_ids,
        since=period.since,
        until=period.until,
    )


def _dots(polls: pl.DataFrame, name: str, colour: str) -> Trace:
    return {
        "x": polls["fieldwork_end"].to_list(),
        "y": polls["share"].round(1).to_list(),
        "text": labels(polls["pollster"].fill_null("")),
        "name": labels([name])[0],
        "mode": "markers",
        "marker": {"color": colour, "size": 4, "opacity": 0.3 if len(polls) > MANY_POLLS else 0.55},
        "hovertemplate": "%{fullData.name}: %{y}%<br>Poll by %{text}, %{x|%-d %b %Y}<extra></extra>",
    }


def _last_week(view: View) -> date | None:
    return max(estimates.weeks_of(estimates.polled_period(view)), default=None)


def spectrum(view: View) -> Chart:
    code, name = the_country(view)
    rows = view.db.frame(
        """SELECT country, week, party_id, party, left_right, share FROM headline_parties
           WHERE country = %(country)s AND week = %(week)s AND left_right IS NOT NULL AND share >= %(least)s
           ORDER BY left_right""",
        country=code,
        week=_last_week(view),
        least=LEAST_NAMED_SHARE,
    )
    points = {"x": rows["left_right"].round(2).to_list(), "y": rows["share"].round(1).to_list()}
    stems = points | {"type": "bar", "width": 0.03, "marker": {"color": GREY}, "hoverinfo": "skip"}
    heads = points | {
        "text": labels(rows["party"]),
        "mode": "markers+text",
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {"size": 11, "color": [view.db.party_colour(party_id) for party_id in rows["party_id"]]},
        "hovertemplate": "%{text}<br>Position %{x}, support %{y}%<extra></extra>",
        "customdata": [view.link(f"/party/{party_id}") for party_id in rows["party_id"]],
    }
    layout = axes("Position (0 left, 10 right)", "Percent", showlegend=False, xaxis={"range": [0, 10]})
    layout["margin"] |= {"t": 25}
    week = f" in the week of {day_in_words(rows['week'][0])}" if len(rows) else ""
    note = f"Parties with {LEAST_NAMED_SHARE}% or more{week}."
    return Chart(f"The parties of {name} from left to right", note, rows, [stems, heads], layout)


def parties(view: View) -> Table:
    dimension = estimates.dimension(view)
    week = _last_week(view)
    rows = view.db.frame(
        f"""WITH followed AS (
                SELECT party_id, string_agg(DISTINCT person, ', ') AS leaders FROM pages
                WHERE country = %(country)s AND status <> 'disabled' GROUP BY party_id
            ), support AS (SELECT * FROM party_support WHERE country = %(country)s AND week = %(week)s)
            SELECT p.country, party_id, p.short_name AS party, p.name, leaders, week, share, low, high, basis,
                   last_poll, last_ballot, p.{dimension} AS position, position_source
            FROM parties p JOIN (followed FULL JOIN support USING (party_id)) USING (party_id)
            ORDER BY share DESC NULLS LAST, p.short_name""",
        country=the_country(view)[0],
        week=week,
    )
    columns = [
        party_column(view, detail=_name_and_leaders),
        Col("share", "Support", "{:.1f}%", detail=_share_interval),
        Col("position", "Position", "{:.1f}"),
    ]
    note = f"Today's positions: {wording.scale('ideology', dimension)}."
    if len(known := rows.drop_nulls("share")):
        latest = known.row(0, named=True)
        note += f" Support in the week of {day_in_words(latest['week'])} with its 90% interval,"
        note += f" estimated {_grounds(latest)}."
    return Table("Parties", note, rows, columns)


def _name_and_leaders(row: Row) -> str:
    name = row["name"] if row["name"] != row["party"] else ""
    return " \u00b7 ".join(filter(None, [name, row["leaders"] and f"Leaders' pages: {row['leaders']}"]))


def _share_interval(row: Row) -> str:
    return "" if row["low"] is None else f"{row['low']:.1f} to {row['high']:.1f}"


CHARTS: Charts = {"support": of_country, "party-support": of_party, "spectrum": spectrum}
TABLES: Tables = {"parties": parties}
