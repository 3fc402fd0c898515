"""An estimate in words. No number stands without its interval, its basis and the age of its data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from db.politics import DIMENSION_LABELS
from web.period import day_in_words

Row = Mapping[str, Any]
# What 0 and 10 mean on each dimension.
ENDS = {
    "left_right": ("left", "right"),
    "economic": ("economic left", "economic right"),
    "galtan": ("libertarian", "traditional"),
    "european_integration": ("against integration", "for integration"),
    "immigration": ("open to immigration", "restrictive"),
}
POSITION_SOURCES = {
    "user": "as this site's keeper placed it",
    "ches": "by the Chapel Hill Expert Survey",
    "parlgov": "by ParlGov",
    "parlgov_calibrated": "by ParlGov, put on the Chapel Hill survey's scale",
    "members": "the mean of its members",
    "predecessors": "taken from its predecessors",
}


def subject(target: str, dimension: str) -> str:
    if dimension == "left_right":
        return target.capitalize()
    return f"{target.capitalize()} ({DIMENSION_LABELS[dimension]})"


def scale(target: str, dimension: str) -> str:
    if target == "polarization":
        return "0 united, 10 split"
    low, high = ENDS[dimension]
    return f"0 {low}, 10 {high}"


def direction(target: str, dimension: str, change: float) -> str:
    if target == "polarization":
        return "more polarized" if change > 0 else "less polarized"
    end = ENDS[dimension][change > 0]
    return f"to the {end}" if end.endswith(("left", "right")) else f"towards \u201c{end}\u201d"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def age(days: int) -> str:
    if days < 60:
        return count(days, "day")
    if days < 730:
        return count(round(days / 30.44), "month")
    return f"{days / 365.25:.1f} years"


def interval(row: Row) -> str:
    return "no interval" if row["low"] is None else f"{row['low']:.2f} to {row['high']:.2f}"


def number(row: Row) -> str:
    if row["value"] is None:
        return "no estimate"
    return f"{row['value']:.2f} ({'' if row['low'] is None else '90% interval '}{interval(row)})"


def basis(row: Row) -> str:
    if row["basis"] == "blended":
        return "older polls and ballots" if row["model"].startswith("support-") else "ballots and Facebook"
    return {"polls": "polls", "ballots": "ballots alone", "facebook": "Facebook alone"}[row["basis"]]


def grounds(row: Row) -> str:
    if row["value"] is None:
        return row["reason"] or ""
    parts = [f"from {basis(row)}"]
    if row["data_age_days"] is not None:
        parts.append(f"data {age(row['data_age_days'])} old")
    if row["provisional"]:
        parts.append("provisional")
    return ", ".join(parts)


def grounds_of_both(ideology: Row, polarization: Row) -> str:
    return "; ".join(filter(None, dict.fromkeys([grounds(ideology), grounds(polarization)])))


def in_week(row: Row) -> str:
    return f"Week of {day_in_words(row['week'])}: {number(row)}, {grounds(row)}."


def noise(change: Row) -> str:
    if change["margin"] is None:
        return "not tested against noise"
    verdict = "more than noise" if change["notable"] else "within noise"
    return f"{verdict} (\u00b1{change['margin']:.2f})"


def causes(change: float, from_positions: float | None) -> str:
    """Experts' new placements can outweigh what the voters did, and even reverse it."""
    if from_positions is None:
        return "It includes any change in where experts place the parties."
    if abs(from_positions) < max(0.02, abs(change) / 5):
        return ""
    from_support = change - from_positions
    return f"Of that, {from_support:+z.2f} is from support, and {from_positions:+z.2f} from parties' changed positions."


def grounds_of_many(rows: Sequence[Row]) -> str:
    """For a picture of several countries in one week."""
    known = [row for row in rows if row["value"] is not None]
    if not known:
        return ""
    bases = Counter(basis(row) for row in known).most_common()
    parts = ["From " + ", ".join(f"{name} ({count(number, 'country', 'countries')})" for name, number in bases) + "."]
    if ages := [row["data_age_days"] for row in known if row["data_age_days"] is not None]:
        parts.append(f"The data is {_span(age(min(ages)), age(max(ages)))} old.")
    if widths := [(row["high"] - row["low"]) / 2 for row in known if row["low"] is not None]:
        parts.append("90% intervals: " + _span(f"\u00b1{min(widths):.2f}", f"\u00b1{max(widths):.2f}") + ".")
    else:
        parts.append("This model has no interval.")
    return " ".join(parts)


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
