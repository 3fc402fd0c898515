"""The site and the API as one application."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from psycopg2 import Error as DriverError
from psycopg2.errors import QueryCanceled
from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError, TimeoutError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware

from web.api import api_routes
from web.assets import PLOTLY, templates
from web.site import site_routes
from web.state import BadRequest

# Plotly sets styles inline, and makes its images through data: and blob: addresses.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors {}"
)


def make_site(engine: Engine) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(GZipMiddleware, compresslevel=4)

    @app.middleware("http")
    async def add_headers(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        reply = await call_next(request)
        reply.headers["Content-Security-Policy"] = POLICY.format(
            "*" if request.url.path.startswith("/embed/") else "'none'"
        )
        reply.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"})
        return reply

    for failure in (BadRequest, HTTPException, OperationalError, TimeoutError, DriverError):
        app.add_exception_handler(failure, _explain)

    @app.get("/static/plotly.js")
    def plotly() -> Response:
        return FileResponse(PLOTLY, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})

    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.include_router(api_routes(engine))
    app.include_router(site_routes(engine))
    return app


def _explain(request: Request, error: Exception) -> Response:
    status, message, headers = 503, "The database cannot be reached. Try again in a moment.", None
    if isinstance(error, BadRequest):
        status, message = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, f"{error.detail}.", error.headers
    elif isinstance(getattr(error, "orig", error), QueryCanceled):
        status, message = 400, "This took too long. Narrow it with the parameters country or since."
    if request.url.path.startswith(("/api/", "/alive", "/health", "/metrics")):
        return JSONResponse({"error": message}, status, headers)
    return HTMLResponse(templates.get_template("error.html").render(message=message), status, headers)
