"""The HTTP server: the site, health for a monitor, and metrics for Prometheus."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from barometer.daemon.health import check_health
from barometer.output import say
from barometer.service import Service
from db.connection import connect
from db.errors import BarometerError
from web.app import make_site


def make_app(service: Service) -> FastAPI:
    # The site has connections of its own, so that its readers cannot starve the collector.
    app = make_site(connect(service.engine.url))

    @app.get("/alive")
    def alive() -> dict[str, bool]:
        """Only whether this process and its database answer: a restart would not lift a block."""
        with service.engine.connect():  # the pool pings the server
            return {"alive": True}

    @app.get("/health")
    def health() -> Response:
        problems = list(check_health(service).problems)
        return JSONResponse({"healthy": not problems, "problems": problems}, 503 if problems else 200)

    @app.get("/metrics")
    def metrics() -> Response:
        state = check_health(service)
        registry = CollectorRegistry()
        for name, value in {**state.figures, "healthy": not state.problems}.items():
            if isinstance(value, datetime):
                name = f"{name.removesuffix('_at')}_timestamp_seconds"
                value = value.timestamp()
            if isinstance(value, int | float):
                Gauge(f"barometer_{name}", "As in `barometer status`.", registry=registry).set(value)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


@contextmanager
def serving(service: Service) -> Iterator[str]:
    """Serves in the background. Yields the address."""
    host = service.settings.host
    port = service.settings.port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise BarometerError(f"Cannot listen on {host}:{port} ({cause}). Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    server = uvicorn.Server(uvicorn.Config(make_app(service), log_config=None, timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield f"http://{host}:{port}"
    finally:
        server.should_exit = True
        thread.join()


def serve_until_stopped(service: Service) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: service.stopping.set())
    with serving(service) as address:
        say(f"The site is at {address}. Press Ctrl-C to stop.")
        service.stopping.wait()
