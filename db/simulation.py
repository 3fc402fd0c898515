"""Keeping simulated data out of real databases."""

from sqlalchemy import Connection

from db.connection import get_state, run, set_state
from db.errors import InputError


def is_simulated(conn: Connection) -> bool:
    return get_state(conn, "simulated") is not None


def admit(conn: Connection, *, simulated: bool) -> None:
    """The first data to arrive decides what kind of database this is."""
    if simulated == is_simulated(conn):
        return
    if simulated and not run(conn, "SELECT EXISTS (SELECT FROM core.batches WHERE outcome = 'ok')").scalar():
        set_state(conn, "simulated", "true")
        return
    held, offered = ("real", "simulated") if simulated else ("simulated", "real")
    raise InputError(
        f"This database holds {held} data and cannot take {offered} data. "
        "Use another BAROMETER_HOME or BAROMETER_DATABASE_URL."
    )
