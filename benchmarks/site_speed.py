"""What a page costs at the paper's size and at ten times that, and readers during an ETL run."""

import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx

from barometer.http import serving
from barometer.service import Service
from benchmarks import synthetic
from benchmarks.faults import free_port
from benchmarks.harness import BAROMETER, Result, environment, run_measured, scratch_service
from db.connection import run

READERS = 20


def page_paths(service: Service) -> dict[str, str]:
    with service.engine.connect() as conn:
        party = run(conn, "SELECT party_id FROM core.parties WHERE parlgov_id = 808").scalar()
    compare = f"/compare?country=DE&country=FR&party={party}&measure=reactions_total"
    return {
        "Europe": "/?",
        "country": "/country/DE?",
        "party": f"/party/{party}?",
        "compare": compare,
        "statistics": "/statistics?",
    }


def time_pages(service: Service, address: str) -> dict[tuple[str, str], float]:
    """A page is made anew for its first reader after each run. Another `at`, which no query uses, forces that."""
    seconds = {}
    with httpx.Client(base_url=address, timeout=120) as client:
        for name, path in page_paths(service).items():
            for reader in ("first", "later"):
                replies = [client.get(f"{path}&at={2000 + year}-01-01").raise_for_status() for year in range(5)]
                seconds[name, reader] = median(reply.elapsed.total_seconds() for reply in replies)
    return seconds


def read_during_etl(service: Service, address: str) -> Counter[str]:
    over, paths = threading.Event(), [*page_paths(service).values()]

    def read(number: int) -> Counter[str]:
        seen: Counter[str] = Counter()
        with httpx.Client(base_url=address, timeout=120) as client:
            while not over.is_set():
                page, api = (
                    client.get(paths[number % len(paths)]),
                    client.get("/api/estimates?country=DE&headline=true"),
                )
                seen.update(requests=2, errors=(page.status_code != 200) + (api.status_code != 200))
                if api.status_code == 200:
                    seen["mixed"] += {row["run_id"] for row in api.json()["rows"]} != {api.json()["run_id"]}
        return seen

    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read, number) for number in range(READERS)]
        subprocess.run([*BAROMETER, "etl", "--full"], env=environment(service), check=True, capture_output=True)
        time.sleep(2)
        over.set()
    return sum((reader.result() for reader in readers), Counter())


def measure() -> Iterator[Result]:
    seconds = {}
    for scale in (1, 10):
        with scratch_service(port=free_port()) as service:
            page_ids = [page_id for page_id, _ in synthetic.choose_pages(service, synthetic.PAPER_PARTIES * scale)]
            synthetic.load(service, page_ids, synthetic.PAPER_POSTS * scale)
            synthetic.settle_down(service)
            usage = run_measured([*BAROMETER, "etl", "--full"], environment(service))
            if scale == 10:
                yield Result("etl --full, 5.3 million posts: seconds", usage.seconds)
                yield Result("etl --full, 5.3 million posts: peak MB", usage.peak)
            synthetic.settle_down(service)
            with serving(service) as address:
                seconds[scale] = time_pages(service, address)
                if scale == 1:
                    seen = read_during_etl(service, address)
                    yield Result("20 readers during an ETL run: requests", seen["requests"])
                    yield Result("20 readers: errors and mixed results", seen["errors"] + seen["mixed"], "= 0")
    for (name, reader), small in seconds[1].items():
        yield Result(f"{name} page, {reader} reader: ms at the paper's size", small * 1000)
        yield Result(f"{name} page, {reader} reader: times that at 10x", seconds[10][name, reader] / small, "<= 1.5")
