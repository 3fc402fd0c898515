"""The frames that a file and the database both yield for the further methods."""

import polars as pl

from db.frames import TIME, Schema

# Accounts are hashes. A row without a target is an original post.
REPOST_FRAME: Schema = {
    **{"source": pl.Int64, "target": pl.Int64, "day": pl.Date},
    **{"has_mention": pl.Boolean, "followers": pl.Int64, "friends": pl.Int64},
}

_CANDIDATE = {"race": pl.String, "candidate": pl.String}
CANDIDATE_FRAME: Schema = {
    **_CANDIDATE,
    **{"is_first": pl.Boolean, "election_date": pl.Date, "facebook": pl.String},
    **dict.fromkeys(["pvi", "incumbency", "result"], pl.Float64),
}
RACE_READING_FRAME: Schema = {
    **_CANDIDATE,
    **{"read_at": TIME, "fans": pl.Int64, "fans_are": pl.String, "talking_about": pl.Int64},
}
RACE_POLL_FRAME: Schema = {**_CANDIDATE, "date": pl.Date, "share": pl.Float64}
