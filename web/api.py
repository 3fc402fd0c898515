"""Each analyst view as JSON and CSV."""

import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any

import orjson
import polars as pl
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field, TypeAdapter, ValidationError
from sqlalchemy import Engine
from starlette.datastructures import QueryParams

from db.connection import run
from db.selection import Selection, read_codebook
from db.streaming import stream
from web.assets import templates
from web.openapi import FILTERS, LARGEST_INTEGER, LARGEST_PAGE, LONGEST_TEXT, PAGE, describe
from web.reading import Reader, reading
from web.replies import append_labelled, csv_reply, with_etag
from web.state import BadRequest

LARGEST_CSV = 100 << 20
DAY = TypeAdapter[date](Annotated[date, Field(ge=date(1, 1, 2), le=date(9999, 12, 30))])
VALUES: dict[str, TypeAdapter[Any]] = {
    "string": TypeAdapter(Annotated[str, Field(max_length=LONGEST_TEXT, pattern=r"^[^\x00]*$")]),
    "integer": TypeAdapter(Annotated[int, Field(ge=0, le=LARGEST_INTEGER)]),
    "boolean": TypeAdapter(bool),
    "date": DAY,
}


def api_routes(engine: Engine) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("")
    def documentation() -> Response:
        with reading(engine) as db:
            page = templates.get_template("api.html").render(
                title="API", page="api", db=db, spec=describe(read_codebook(db.conn))
            )
        return HTMLResponse(page)

    @router.get("/openapi.json")
    def specification() -> Response:
        with reading(engine) as db:
            return Response(orjson.dumps(describe(read_codebook(db.conn))), media_type="application/json")

    @router.get("/{view}.csv")
    def as_csv(request: Request, view: str) -> Response:
        """All the rows unless a limit is given: a file that is cut short without a word would mislead."""
        file = io.BytesIO()

        def append(rows: pl.DataFrame) -> None:
            append_labelled(file, rows, simulated=db.simulated)
            if file.tell() > LARGEST_CSV:
                raise BadRequest(
                    "This is over 100 MB. Narrow it with the parameters country, since or limit, "
                    "or use `barometer export`."
                )

        with reading(engine) as db:
            stream(db.conn, _select(db, view, request.query_params, None), append)
        return with_etag(request, csv_reply(file.getvalue(), view, simulated=db.simulated))

    @router.get("/{view}")
    def as_json(request: Request, view: str) -> Response:
        with reading(engine) as db:
            selection = _select(db, view, request.query_params, PAGE)
            size = selection.limit or PAGE
            selection.limit = size + 1
            query, values = selection.query()
            rows = [row._asdict() for row in run(db.conn, query, **values)]
        following = request.url.include_query_params(offset=selection.offset + size)
        answer = {"run_id": db.run_id, "simulated": db.simulated, "rows": rows[:size]}
        answer["next"] = f"{following.path}?{following.query}" if len(rows) > size else None
        body = orjson.dumps(
            answer, default=lambda v: float(v) if isinstance(v, Decimal) else str(v), option=orjson.OPT_UTC_Z
        )
        return with_etag(request, Response(body, media_type="application/json"))

    return router


def _select(db: Reader, view: str, parameters: QueryParams, limit: int | None) -> Selection:
    codebook = read_codebook(db.conn)
    if view not in codebook:
        raise BadRequest(f"There is no such view. The views are {', '.join(codebook)}.", 404)
    selection = Selection(view, codebook[view], limit=limit)
    filters = {field.name: FILTERS[field.type] for field in selection.fields if field.type in FILTERS}
    equal = {}
    for name in parameters:
        try:
            if name in filters:
                given = [value.upper() if name == "country" else value for value in parameters.getlist(name)]
                equal[name] = [VALUES[filters[name]].validate_python(value) for value in given]
            elif name in ("since", "until") and selection.time_column:
                day = DAY.validate_python(parameters[name]) + timedelta(days=name == "until")
                setattr(selection, name, datetime.combine(day, time(), UTC))
            elif name in ("limit", "offset"):
                setattr(selection, name, VALUES["integer"].validate_python(parameters[name]))
            else:
                raise BadRequest(f"The parameter {name[:60]} is unknown. See /api for those of {view}.")
        except ValidationError as error:
            raise BadRequest(f"The parameter {name} is wrong: {error.errors()[0]['msg']}.") from None
    if selection.limit is not None and not 1 <= selection.limit <= LARGEST_PAGE:
        raise BadRequest(f"The parameter limit must be from 1 to {LARGEST_PAGE}.")
    selection.equal = equal
    return selection
