"""Replies that the site and the API share."""

import hashlib
from typing import IO

import polars as pl
from fastapi import Request, Response

from db.streaming import append_csv


def with_etag(request: Request, reply: Response) -> Response:
    tag = f'W/"{hashlib.sha256(reply.body).hexdigest()[:32]}"'
    offered = [other.strip().removeprefix("W/") for other in request.headers.get("If-None-Match", "").split(",")]
    reply = Response(status_code=304) if tag.removeprefix("W/") in offered else reply
    reply.headers.update({"ETag": tag, "Cache-Control": "no-cache"})
    return reply


def append_labelled(file: IO[bytes], rows: pl.DataFrame, *, simulated: bool) -> None:
    append_csv(file, rows.with_columns(simulated=True) if simulated else rows)


def csv_reply(body: bytes, name: str, *, simulated: bool) -> Response:
    disposition = f'attachment; filename="{"SIMULATED-" * simulated}{name}.csv"'
    return Response(body, media_type="text/csv", headers={"Content-Disposition": disposition})
