"""The positions in a user's table of parties: a column for each dimension, or the columns dimension and position."""

from dataclasses import replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from collector.reference.facts import Party, Position
from collector.tables.table import Row, Table
from db.connection import run
from db.politics import DIMENSIONS, LEFT_RIGHT

DIMENSION_NAMES = {
    "left_right": ["left_right", "position", "lrgen"],
    "economic": ["economic", "lrecon"],
    "galtan": ["galtan", "gal_tan"],
    "european_integration": ["european_integration", "eu_integration", "eu"],
    "immigration": ["immigration", "immigrate_policy"],
}
FIELDS = {**DIMENSION_NAMES, "dimension": ["dimension"], "position_from": ["position_from", "valid_from"]}
VALUE_NAMES = ["position", "value", "score", "left_right"]  # beside a column dimension
CHOOSE = f"write one of {', '.join(DIMENSIONS)}"
TAKE_BACK = "default"  # in place of a number


def as_positions(table: Table) -> Table:
    """A table that is about positions, and not about parties: it must have some, and its dates are theirs."""
    names = {**FIELDS, "position_from": [*FIELDS["position_from"], "date"]}
    if "dimension" in table:
        names[LEFT_RIGHT] = VALUE_NAMES
    found = table.using(names).columns
    if not found.keys() & set(DIMENSIONS):
        wanted = "position" if "dimension" in table else " or ".join(DIMENSIONS)
        raise table.refusal(f"it has no column {wanted}; its columns are {', '.join(table.header)[:300]}")
    if "position_from" not in found and table.has("year"):
        raise table.refusal("a year does not say from which day a position holds; add a column position_from")
    table = replace(table, columns=table.columns | found)
    if "dimension" in table:
        table.refuse("dimension", table.values("dimension").is_null() & table.values(LEFT_RIGHT).is_not_null(), CHOOSE)
    return table


def columns(table: Table) -> list[pl.Series]:
    """Each dimension's numbers, and in `<dimension>_taken_back` where the user wants our default again."""
    meanings = {
        name.replace("_", between): dimension
        for dimension, names in DIMENSION_NAMES.items()
        for name in names
        for between in "_-/ "
    }
    result = [table.choices("dimension", meanings, CHOOSE), table.days("position_from")]
    for dimension in DIMENSIONS:
        is_taken_back = (table.values(dimension).str.to_lowercase() == TAKE_BACK).fill_null(False)
        numbers = table.filter(~is_taken_back).numbers(dimension, 0, 10)
        blanks = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
        result.append(blanks.scatter((~is_taken_back).arg_true(), numbers).alias(dimension))
        result.append(is_taken_back.alias(f"{dimension}_taken_back"))
    return result


class GivenPositions:
    def __init__(self) -> None:
        self._values: dict[tuple[str, str, date], float] = {}
        self._taken_back: set[tuple[str, str]] = set()

    def add(self, party: Party, row: Row) -> None:
        for column in DIMENSIONS:
            dimension = (row["dimension"] or column) if column == LEFT_RIGHT else column
            which = (party.key, dimension, row["position_from"] or date.min)
            if row[f"{column}_taken_back"]:
                self._taken_back.add((party.key, dimension))
            elif row[column] is not None and self._values.setdefault(which, row[column]) != row[column]:
                raise ValueError(f"{party.name} has another {dimension} in an earlier row")

    def given(self) -> list[Position]:
        return [Position(key, "user", value, day, dimension) for (key, dimension, day), value in self._values.items()]

    def outlasting(self, conn: Connection) -> list[str]:
        """A note on each stored value with a date that goes on to overrule one given here without."""
        undated = {(key, dimension) for key, dimension, day in self._values if day == date.min}
        stored = run(
            conn,
            """SELECT key, dimension, valid_from, country, short_name, position
               FROM core.positions JOIN core.parties USING (party_id) WHERE source = 'user' ORDER BY 1, 2, 3""",
        )
        return [
            f"{country} {name}: your {dimension} of {position:g} still holds from {day}; "
            f"to drop it, import {TAKE_BACK} first"
            for key, dimension, day, country, name, position in stored
            if (key, dimension) in undated and (key, dimension, day) not in self._values
        ]

    def take_back(self, conn: Connection) -> None:
        for key, dimension in self._taken_back:
            run(
                conn,
                """DELETE FROM core.positions WHERE source = 'user' AND dimension = %(dimension)s
                     AND party_id = (SELECT party_id FROM core.parties WHERE key = %(key)s)""",
                key=key,
                dimension=dimension,
            )
