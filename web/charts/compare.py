"""Any countries or parties, on one measure."""

from db.vocabulary import FEATURES, SUMS, TARGETS
from web.charts.drawing import SCALES, Chart, Charts, axes, lines
from web.state import BadRequest, View

MEASURES = {name: name.replace("_", " ").capitalize() for name in (*TARGETS, *FEATURES)}


def compare(view: View) -> Chart:
    state, measure = view.state, view.state.measure
    if measure not in MEASURES:
        raise BadRequest(f"The parameter measure must be one of {', '.join(MEASURES)}.")
    parts, notes = [], []
    country = "SELECT (SELECT name FROM countries c WHERE c.country = x.country) AS series, week, provisional"
    if measure in TARGETS:
        parts.append(
            f"{country}, ewma AS value FROM estimates x WHERE country = ANY(%(countries)s) AND model = %(model)s"
        )
        notes.append(
            f"Smoothed estimates of {view.model(measure)}." + " Parties have no such series." * bool(state.party)
        )
    else:
        column = f"{measure}_estimated" if measure in SUMS else measure
        parts.append(
            f"""SELECT party || ' (' || country || ')' AS series, week, provisional, {column}::float8 AS value
                FROM party_weeks WHERE party_id = ANY(%(parties)s::integer[]) AND platform = %(platform)s"""
        )
        # A country's sum adds up its parties. Any other measure is their mean.
        total = "sum" if measure in (*SUMS, "followers", "page_likes") else "avg"
        parts.append(
            f"""SELECT * FROM ({country}, value FROM (
                    SELECT country, week, bool_or(provisional) AS provisional, {total}({column})::float8 AS value
                    FROM party_weeks WHERE country = ANY(%(countries)s) AND platform = %(platform)s
                    GROUP BY 1, 2) x) y"""
        )
        notes.append(f"Each week's value. A country's is the {total.replace('avg', 'mean')} of its observed parties.")
    rows = view.db.frame(
        f"""SELECT series, date_trunc(%(by)s, week)::date AS {state.by}, avg(value) AS {measure},
           bool_or(provisional) AS provisional
            FROM ({" UNION ALL ".join(parts)}) s WHERE week >= %(since)s AND value IS NOT NULL GROUP BY 1, 2
            ORDER BY 1, 2""",
        countries=state.country,
        parties=state.party,
        platform=view.platform,
        model=view.model(measure) if measure in TARGETS else None,
        by=state.by,
        since=view.since(160),
    )
    notes.append("A month shows the mean of its weeks. " * (state.by == "month") + "Hollow points are provisional.")
    traces = lines(rows, state.by, "series", measure, "1w" if state.by == "week" else "1mo")
    layout = axes(
        "",
        SCALES.get(measure, MEASURES[measure]),
        height=460,
        from_zero=measure not in TARGETS,
        showlegend=True,
        xaxis={"type": "date"},
    )
    empty = (
        "There is no data for this choice."
        if state.country or state.party
        else "Choose up to eight countries or parties."
    )
    title = f"{MEASURES[measure]} by {state.by}{'' if measure in TARGETS else view.on_platform}"
    return Chart(title, " ".join(notes), rows, traces, layout, empty=empty)


CHARTS: Charts = {"compare": compare}
