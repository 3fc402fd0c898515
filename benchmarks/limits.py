"""Each input that is past its limit, under a cap on memory and on processor time."""

from collections.abc import Iterator

from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from collector.simulator.server import serve
from tests.oversized import FILES, REPLIES

CAPPED = ["bash", "-c", 'ulimit -d 1500000 -t 20 && exec "$@"', "capped", *BAROMETER]  # kilobytes, and seconds


def measure() -> Iterator[Result]:
    """A command that hits a cap, or ends in any other way than by refusing, fails the suite."""
    with scratch_service() as service:
        service.engine.dispose()
        for name, (make, command, _) in FILES.items():
            make(service.settings.home / "FILE")
            yield run_measured([*CAPPED, *command.split()], environment(service), fine=(2,)).result(
                f"refusing: {name}", "over"
            )
        for name, reply in REPLIES.items():
            with serve(lambda *_, reply=reply: reply()) as url:
                usage = run_measured([*CAPPED, "import", "parties", url], environment(service), fine=(2,))
            yield usage.result(f"refusing: {name}", "over")
