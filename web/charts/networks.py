"""One repost network."""

from functools import partial

import polars as pl

from web.charts.drawing import COLOURS, Chart, Charts, axes, named_lines
from web.state import View

DAILY = {
    "polarization": (
        "Polarization",
        "1 is two equal camps at the two ends. The shuffled network shows what chance alone gives with this elite.",
        {"mu": "mu", "mu_shuffled": "Shuffled", "mu_returning": "Returning accounts", "mu_new": "New accounts"},
    ),
    "sides": (
        "The two sides",
        "The sides are shares of the accounts that lean either way; the unreached, of all accounts.",
        {"share_negative": "Side -1", "share_positive": "Side +1", "share_unreached": "Reached by no elite"},
    ),
    "accounts": (
        "Returning and new accounts",
        "A returning account was in the network before that day.",
        {"returning_accounts": "Returning", "new_accounts": "New"},
    ),
    "voices": (
        "Mentions, and the variety of accounts",
        "Of each day's own posts and active accounts, where the source says.",
        {"share_with_mentions": "Share with a mention", "log_follower_ratio_sd": "SD of log10 followers / friends"},
    ),
}


def the_network(view: View) -> str:
    return view.choose("network", view.db.once("SELECT network FROM networks ORDER BY 1")["network"].to_list())


def days(view: View) -> pl.DataFrame:
    return view.db.once("SELECT * FROM network_days WHERE network = %(name)s ORDER BY day", name=the_network(view))


def daily(name: str, view: View) -> Chart:
    title, note, columns = DAILY[name]
    rows = days(view).select("network", "day", "provisional", *columns)
    rows = rows.filter(pl.any_horizontal(pl.col(*columns).is_not_null()))
    layout = axes(from_zero=True, showlegend=True, xaxis={"type": "date"})
    return Chart(f"{title}: {the_network(view)}", note, rows, named_lines(rows, "day", columns, "1d"), layout)


def opinions(view: View) -> Chart:
    day = view.state.day or max(days(view)["day"], default=view.db.as_of.date())
    rows = view.db.frame(
        """SELECT network, day, opinion_from, opinion_to, returning_accounts, new_accounts FROM network_opinions
           WHERE network = %(name)s AND day = %(day)s ORDER BY opinion_from""",
        name=the_network(view),
        day=day,
    )
    middles = (rows["opinion_from"] + 0.05).round(2).to_list()
    traces = [
        {"type": "bar", "name": name, "x": middles, "y": rows[column].to_list(), "marker": {"color": colour}}
        for (column, name), colour in zip(DAILY["accounts"][2].items(), COLOURS, strict=False)
    ]
    layout = axes("Opinion, from one elite to the other", "Accounts", barmode="stack", bargap=0.05)
    note = "Each account's opinion is the mean of those that it reposts. The elite are left out."
    return Chart(f"Opinions on {day}: {the_network(view)}", note, rows, traces, layout)


CHARTS: Charts = {f"network-{name}": partial(daily, name) for name in DAILY} | {"network-opinions": opinions}
