"""Commands that run and look after the service."""

from typing import Annotated

import typer

from barometer.cli.options import Countries
from barometer.output import say

app = typer.Typer()


@app.command(epilog="Example: barometer demo")
def demo() -> None:
    """Show the whole pipeline on simulated posts, with no network."""
    from barometer.demo import run_demo
    from barometer.settings import load_settings

    run_demo(load_settings())


@app.command("stand-in", epilog="Example: barometer stand-in --country MT --port 8100")
def stand_in(
    country: Countries = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8100,
    speed: Annotated[float, typer.Option(min=0, help="How fast its clock runs; 1 is real time.")] = 1.0,
) -> None:
    """Serve a simulated Facebook, to try the collector without touching the real one."""
    import signal
    from datetime import timedelta

    from barometer.demo import simulated_site
    from barometer.service import Service
    from collector.simulator.clock import SimulatedClock
    from collector.simulator.server import serve

    service = Service()
    clock = SimulatedClock(service.clock.now(), speed)
    site = simulated_site(service.pages(country), clock, timedelta(days=90), timedelta(days=90))
    with serve(site.answer, port) as url:
        say(f"Serving {len(site.pages)} SIMULATED pages. Point a new BAROMETER_HOME at them with:")
        say(f"  BAROMETER_FACEBOOK_URL={url} BAROMETER_STAND_IN_CLOCK=true")
        say(f"Advance the clock with: curl '{url}/_clock?advance_hours=48'")
        signal.pause()


@app.command("stop-database", epilog="Example: barometer stop-database")
def stop_database() -> None:
    """Stop the private PostgreSQL. The next command starts it again."""
    from barometer.settings import load_settings
    from db.server import PrivateServer

    PrivateServer(load_settings().home).stop()
