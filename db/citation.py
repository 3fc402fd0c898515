"""How to cite the numbers."""

from collections.abc import Sequence

from sqlalchemy import Connection

from db.connection import run

SOURCES = [
    "Caravaca et al. (2022), on estimating ideology and polarization in Europe from Facebook data: the method",
    "Döring and Manow, ParlGov: parties, positions and elections",
    "Chapel Hill Expert Survey, 2019 and 2024: positions that ParlGov lacks",
    "European Parliament: the results of 2024",
    "WZB, Political Parties, Presidents, Elections, and Governments (PPEG) 2025v1: recent national results",
    "Davidson and Enos (2024), doi:10.1080/10584609.2024.2369118: the page totals that the models were fitted on",
]


def citation(conn: Connection, snapshots: Sequence[str] = ()) -> str:
    made = run(
        conn,
        """SELECT * FROM analytics.runs
           WHERE %(all)s OR run_id IN (SELECT run_id FROM analytics.snapshots WHERE snapshot = ANY(%(names)s))
           ORDER BY run_id DESC LIMIT 1""",
        all=not snapshots,
        names=list(snapshots),
    ).one()
    edition = f"snapshot {', '.join(snapshots)}" if snapshots else f"run {made.run_id}"
    return (
        f"Political Barometer {made.code_version} ({made.as_of:%Y}). Weekly estimates of ideology and polarization, "
        f"{edition} of {made.as_of:%Y-%m-%d}, position set {made.position_set}."
        + (" SIMULATED data: do not cite." if made.simulated else "")
    )
