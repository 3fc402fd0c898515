"""A view and its columns, each described once. Comments and the codebook are made from these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    source: str  # "p.country", or "expression AS name"
    description: str
    unit: str | None = None

    @property
    def name(self) -> str:
        return self.source.rpartition(" ")[2].rpartition(".")[2]


@dataclass(frozen=True)
class View:
    name: str
    description: str
    columns: list[Column]
    rows: str  # all that follows the select list

    def statements(self) -> list[str]:
        selected = ", ".join(column.source for column in self.columns)
        return [
            f"CREATE OR REPLACE VIEW analytics.{self.name} AS SELECT {selected} {self.rows}",
            f"COMMENT ON VIEW analytics.{self.name} IS {_literal(self.description)}",
            *(
                f"COMMENT ON COLUMN analytics.{self.name}.{column.name} IS "
                + _literal(column.description + (f" [{column.unit}]" if column.unit else ""))
                for column in self.columns
            ),
        ]


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
