"""Storing what the files of races say. Each function adds, and returns a sentence that says what it did."""

from collections import Counter, defaultdict
from datetime import date, datetime

import polars as pl
from sqlalchemy import Connection

from db import writer
from db.connection import run
from db.errors import InputError
from db.frames import TIME, read_frame, stage, write_frame
from db.records import Batch
from db.vocabulary import MODELLED

READING = {
    "candidate_id": pl.Int32,
    "read_at": TIME,
    "fans": pl.Int64,
    "fans_are": pl.String,
    "talking_about": pl.Int64,
}
POLL = {"race": pl.String, "candidate_id": pl.Int32, "date": pl.Date, "poll_number": pl.Int32, "share": pl.Float64}
OF_THE_RACE = "candidate_id IN (SELECT candidate_id FROM core.race_candidates WHERE race = %(race)s)"
CLEARING = {
    "result": f"UPDATE core.race_candidates SET result = NULL WHERE {OF_THE_RACE}",
    "incumbency": f"UPDATE core.race_candidates SET incumbency = 0 WHERE {OF_THE_RACE}",
    "election_date": f"UPDATE core.race_candidates SET election_date = NULL WHERE {OF_THE_RACE}",
    "facebook": f"UPDATE core.race_candidates SET facebook = NULL, account_ids = '{{}}' WHERE {OF_THE_RACE}",
    "polls": f"DELETE FROM core.race_polls WHERE {OF_THE_RACE}",
    "readings": f"DELETE FROM core.race_readings WHERE {OF_THE_RACE}",
}
Shares = tuple[tuple[int, float], ...]  # one poll: each candidate's id and share


def store_candidates(conn: Connection, candidates: pl.DataFrame) -> str:
    """`candidates` is a CANDIDATE_FRAME. A race that is known keeps its readings and polls."""
    stage(conn, "core.race_candidates", candidates)
    known = run(conn, "SELECT count(DISTINCT race) FROM staged JOIN core.race_candidates USING (race)").scalar_one()
    moved = run(
        conn,
        """SELECT candidate FROM staged JOIN core.race_candidates old USING (race, candidate)
           WHERE staged.facebook <> old.facebook
             AND EXISTS (SELECT FROM core.race_readings r WHERE r.candidate_id = old.candidate_id) ORDER BY 1""",
    ).all()
    columns = ", ".join(candidates.columns)
    run(
        conn,
        f"""INSERT INTO core.race_candidates AS old ({columns}) SELECT {columns} FROM staged
            ON CONFLICT (race, candidate) DO UPDATE SET
                is_first = excluded.is_first, pvi = excluded.pvi, incumbency = excluded.incumbency,
                election_date = excluded.election_date, result = excluded.result, facebook = excluded.facebook,
                account_ids = CASE WHEN excluded.facebook = old.facebook THEN old.account_ids ELSE '{{}}' END,
                next_visit_at = NULL""",
    )
    note = f"Races: {candidates['race'].n_unique() - known} added, {known} updated."
    for (candidate,) in moved:
        note += f" {candidate}'s earlier readings stay. If they are of another page, see `barometer races clear`."
    return note


def store_readings(conn: Connection, readings: pl.DataFrame, file: str, now: datetime) -> str:
    """As an import, which `import undo` takes back. For a moment that has a reading, it corrects the given figures."""
    counted = read_frame(
        conn,
        """SELECT DISTINCT ON (candidate_id, read_at) r.* FROM core.race_readings r JOIN core.batches USING (batch_id)
           WHERE retired IS NULL ORDER BY candidate_id, read_at, batch_id DESC""",
        READING,
    )
    both = _with_ids(conn, readings).join(counted, on=["candidate_id", "read_at"], how="left", suffix="_stored")
    given = both.with_columns(
        pl.coalesce("fans", "fans_stored"),
        pl.coalesce(pl.when(pl.col("fans").is_null()).then("fans_are_stored").alias("fans_are"), "fans_are"),
        pl.coalesce("talking_about", "talking_about_stored"),
    ).select(list(READING))
    new = given.join(counted, on=list(READING), how="anti", nulls_equal=True)
    if new.height:
        batch = Batch(platform=MODELLED, source="race readings", route="file", started_at=now, target=file)
        batch_id = writer.open_batch(conn, batch)
        write_frame(conn, "core.race_readings", new.with_columns(batch_id=batch_id))
    corrected = new.join(counted, on=["candidate_id", "read_at"], how="semi").height
    return f"Readings: {new.height - corrected} added, {corrected} corrected, {given.height - new.height} known."


def store_polls(conn: Connection, polls: pl.DataFrame, *, replace: bool = False) -> str:
    """A poll with the same day and shares as a stored one is that poll. `replace` deletes the others of its day."""
    poll_number = pl.int_range(pl.len()).over("candidate_id", "date")  # a candidate's nth row of a day is its nth poll
    given = _polls_by_day(_with_ids(conn, polls).with_columns(poll_number=poll_number))
    query = "SELECT * FROM core.race_polls JOIN core.race_candidates USING (candidate_id)"
    stored = _polls_by_day(read_frame(conn, query, POLL))
    rows = []
    added = beside = deleted = 0
    for (race, day), own in given.items():
        earlier = stored[race, day]
        added += (own - earlier).total()
        if replace:
            deleted += (earlier - own).total()
        elif earlier - own:
            beside += (own - earlier).total()
        for number, shares in enumerate((own if replace else earlier | own).elements(), 1):
            rows += [(race, candidate_id, day, number, share) for candidate_id, share in shares]
    stage(conn, "core.race_polls", pl.DataFrame(rows, POLL, orient="row").drop("race"))
    run(
        conn,
        """DELETE FROM core.race_polls poll USING core.race_candidates candidate
           WHERE candidate.candidate_id = poll.candidate_id
             AND (race, date) IN (SELECT race, date FROM staged JOIN core.race_candidates USING (candidate_id));
           INSERT INTO core.race_polls (candidate_id, date, poll_number, share)
           SELECT candidate_id, date, poll_number, share FROM staged""",
    )
    note = f"Polls: {added} added, {deleted} deleted." if replace else f"Polls: {added} added."
    if beside:
        note += f" {beside} of them share their day with a stored poll. If they correct it, pass --replace-polls."
    return note


def clear_race(conn: Connection, race: str, field: str) -> None:
    run(conn, CLEARING[field], race=_stored_name(conn, race))


def remove_race(conn: Connection, race: str) -> None:
    run(conn, "DELETE FROM core.race_candidates WHERE race = %(race)s", race=_stored_name(conn, race))


def _stored_name(conn: Connection, race: str) -> str:
    names: list[str] = list(run(conn, "SELECT DISTINCT race FROM core.race_candidates ORDER BY 1").scalars())
    for name in names:
        if name.lower() == race.lower():
            return name
    raise InputError(f"There is no race {race}. Stored are: {', '.join(names)[:300] or 'none'}.")


def _polls_by_day(rows: pl.DataFrame) -> dict[tuple[str, date], Counter[Shares]]:
    polls: dict[tuple[str, date], Counter[Shares]] = defaultdict(Counter)
    grouped = rows.sort("candidate_id").group_by("race", "date", "poll_number").agg("candidate_id", "share")
    for race, day, _, candidate_ids, shares in grouped.sort("poll_number").iter_rows():
        polls[race, day][tuple(zip(candidate_ids, shares, strict=True))] += 1
    return polls


def _with_ids(conn: Connection, rows: pl.DataFrame) -> pl.DataFrame:
    schema = {"candidate_id": pl.Int32, "race": pl.String, "candidate": pl.String}
    ids = read_frame(conn, "SELECT * FROM core.race_candidates", schema)
    return rows.join(ids, on=["race", "candidate"], maintain_order="left")
