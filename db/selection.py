"""Some rows of one analyst view, chosen by name and never by SQL from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from db.connection import run
from db.errors import InputError

TIME_COLUMNS = ("week", "published_at", "read_at", "date", "starts_at", "noticed_at")


class Field(NamedTuple):
    name: str
    type: str
    unit: str | None
    description: str


def read_codebook(conn: Connection) -> dict[str, list[Field]]:
    views: dict[str, list[Field]] = {}
    for view, *described in run(conn, 'SELECT view, "column", type, unit, description FROM analytics.codebook'):
        views.setdefault(view, []).append(Field(*described))
    return views


@dataclass
class Selection:
    view: str
    fields: Sequence[Field]
    equal: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # a column, and the values that it may have
    since: datetime | None = None
    until: datetime | None = None  # not itself included

    @property
    def time_column(self) -> str | None:
        return next((name for name in TIME_COLUMNS if self.has(name)), None)

    def has(self, name: str) -> bool:
        return any(column.name == name for column in self.fields)

    def conditions(self) -> tuple[str, dict[str, Any]]:
        """The FROM and WHERE clauses, and their values."""
        types = {column.name: column.type for column in self.fields}
        if unknown := self.equal.keys() - types.keys():
            raise InputError(f"The view {self.view} has no column {min(unknown)} to filter by.")
        if (self.since or self.until) and not self.time_column:
            raise InputError(f"The view {self.view} has no date to filter by.")
        tests = [f'"{name}" = ANY(%({name})s::{types[name]}[])' for name in self.equal]
        values: dict[str, Any] = {name: list(wanted) for name, wanted in self.equal.items()}
        for name, sign, limit in (("_since", ">=", self.since), ("_until", "<", self.until)):
            if limit:
                tests.append(f'"{self.time_column}" {sign} %({name})s')
                values[name] = limit.date() if types[self.time_column or ""] == "date" else limit
        return f"FROM analytics.{self.view} WHERE {' AND '.join(tests) or 'true'}", values
