"""Parties, positions and votes, as the ETL reads them."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import Connection

from db.frames import read_frame
from db.vocabulary import MODELLED

_PARTY = {"party_id": pl.Int32}


REFERENCE_SCHEMAS: dict[str, dict[str, Any]] = {
    "parties": _PARTY
    | {"country": pl.String, "short_name": pl.String, "parlgov_id": pl.Int32, "has_page": pl.Boolean}
    | {"active_from": pl.Date, "active_until": pl.Date},
    "positions": _PARTY | {"valid_from": pl.Date, "left_right": pl.Float64},
    "votes": _PARTY
    | {"country": pl.String, "date": pl.Date, "type": pl.String, "source": pl.String, "vote_share": pl.Float64},
    "representations": _PARTY | {"represents": pl.Int32, "weight": pl.Float64},
}
_REFERENCE_QUERIES = {
    "parties": """SELECT *, party_id IN (SELECT party_id FROM core.counted_pages
                  WHERE platform = %(platform)s) AS has_page
                  FROM core.parties""",
    "positions": "SELECT * FROM core.set_positions WHERE position_set = %(set)s ORDER BY valid_from",
    "votes": "SELECT * FROM core.elections JOIN core.votes USING (election_id) ORDER BY election_id, party_id",
    "representations": "SELECT * FROM core.representations",
}


@dataclass(frozen=True)
class Reference:
    position_set: str
    parties: pl.DataFrame
    positions: pl.DataFrame
    votes: pl.DataFrame
    representations: pl.DataFrame

    def place(self, rows: pl.DataFrame, on: str) -> pl.DataFrame:
        """Add each party's `left_right` on the date in the column `on`."""
        placed = rows.sort(on).join_asof(
            self.positions, left_on=on, right_on="valid_from", by="party_id", check_sortedness=False
        )
        return placed.drop("valid_from")


def load_reference(conn: Connection, position_set: str, platform: str = MODELLED) -> Reference:
    tables = {
        name: read_frame(conn, query, REFERENCE_SCHEMAS[name], platform=platform, set=position_set)
        for name, query in _REFERENCE_QUERIES.items()
    }
    return Reference(position_set, **tables)
