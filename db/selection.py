"""Some rows of one analyst view, chosen by name and never by SQL from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from db.connection import run
from db.errors import InputError

ORDER = ("snapshot", "study_id", "view", "position", "country", "party", "model", "target", "week", "date")
KEYS = {"posts": ["post_id", "platform"], "readings": ["post_id", "platform", "batch_id"]}
TIME_COLUMNS = ("week", "published_at", "read_at", "date", "day", "starts_at", "noticed_at")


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
    limit: int | None = None
    offset: int = 0

    @property
    def time_column(self) -> str | None:
        return next((name for name in TIME_COLUMNS if self.has(name)), None)

    def has(self, name: str) -> bool:
        return any(column.name == name for column in self.fields)

    def query(self) -> tuple[str, dict[str, Any]]:
        """The statement and its values. Its order is total, so that pages neither skip nor repeat a row."""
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
        statement = f"SELECT * FROM analytics.{self.view} WHERE {' AND '.join(tests) or 'true'}"
        order = KEYS.get(self.view) or [name for name in dict.fromkeys([*ORDER, *types]) if name in types]
        # The large views are sorted only for paging.
        if self.view not in KEYS or self.limit or self.offset:
            statement += " ORDER BY " + ", ".join(f'"{name}"' for name in order)
        return f"{statement} LIMIT %(_limit)s OFFSET %(_offset)s", values | {
            "_limit": self.limit,
            "_offset": self.offset,
        }
