"""The site's routes. A page is made in one transaction, so it never mixes two ETL runs."""

import io
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from sqlalchemy import Engine

from web.assets import templates
from web.charts import CHARTS
from web.charts.drawing import Chart, flag
from web.pages import PAGES
from web.reading import reading
from web.replies import append_labelled, csv_reply, with_etag
from web.state import BadRequest, View, read_view

REMEMBERED_PAGES = 100


def site_routes(engine: Engine) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    remembered: OrderedDict[tuple[object, ...], str] = OrderedDict()
    lock = threading.Lock()

    def show(
        request: Request, template: str, context: Callable[[View], dict[str, Any]], **fixed: list[str]
    ) -> Response:
        with reading(engine) as db:
            view = read_view(db, request.query_params, **fixed)
            if template == "method":  # it shows live health
                return with_etag(request, HTMLResponse(_render(request, view, template, context(view))))
            # Results change only with a run, so a page is made once for each.
            key = db.run_id, str(request.base_url), request.url.path, view.state.model_dump_json()
            page = remembered.get(key) or _render(request, view, template, context(view))
        with lock:
            remembered[key] = page
            remembered.move_to_end(key)
            while len(remembered) > REMEMBERED_PAGES:
                remembered.popitem(last=False)
        return with_etag(request, HTMLResponse(page))

    def add_page(path: str, name: str) -> None:
        @router.get(path)
        def page(request: Request) -> Response:
            return show(request, name, PAGES[name], **{key: [value] for key, value in request.path_params.items()})

    paths = {"europe": "/", "country": "/country/{country}", "party": "/party/{party}"}
    for name in PAGES:
        add_page(paths.get(name, f"/{name}"), name)

    @router.get("/embed/{name}")
    def embed(request: Request, name: str) -> Response:
        _find_chart(name)
        return show(request, "embed", lambda view: {"title": "Chart", "name": name})

    @router.get("/chart/{name}.csv")
    def chart_csv(request: Request, name: str) -> Response:
        with reading(engine) as db:
            rows = _find_chart(name)(read_view(db, request.query_params)).rows
        append_labelled(file := io.BytesIO(), rows, simulated=db.simulated)
        return with_etag(request, csv_reply(file.getvalue(), name, simulated=db.simulated))

    return router


def _find_chart(name: str) -> Callable[[View], Chart]:
    if name not in CHARTS:
        raise BadRequest(f"There is no such chart. The charts are {', '.join(CHARTS)}.", 404)
    return CHARTS[name]


def _render(request: Request, view: View, template: str, context: dict[str, Any]) -> str:
    return templates.get_template(f"{template}.html").render(
        **context,
        page=template,
        view=view,
        flag=flag,
        draw=lambda name: CHARTS[name](view),
        figure_json=_figure_json,
        query=urlencode(view.state.model_dump(exclude_defaults=True), doseq=True),
        base=str(request.base_url),
    )


def _figure_json(chart: Chart) -> Markup:
    figure = orjson.dumps({"data": chart.traces, "layout": chart.layout, "steps": chart.steps})
    return Markup(figure.decode().replace("<", "\\u003c"))
