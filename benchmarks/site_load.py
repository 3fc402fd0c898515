"""Twenty readers of the site during an ETL run at the paper's size."""

import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx

from barometer.daemon.http import serving
from barometer.service import Service
from benchmarks import synthetic
from benchmarks.faults import free_port
from benchmarks.harness import BAROMETER, Result, environment, scratch_service
from benchmarks.queries import page_paths

READERS = 20
ESTIMATES = "/api/estimates?country=DE&headline=true"
# It moves every one of those estimates, so a reply from half a run would be neither the old one nor the new.
CORRECTION = "country,name,left_right\nDE,SPD,0\n"


def read_during_etl(service: Service, address: str) -> Counter[str]:
    over = threading.Event()
    paths = list(page_paths(service).values())
    replies = []

    def read(number: int) -> Counter[str]:
        seen: Counter[str] = Counter()
        with httpx.Client(base_url=address, timeout=120) as client:
            while not over.is_set():
                page = client.get(paths[number % len(paths)])
                api = client.get(ESTIMATES)
                seen.update(requests=2, errors=(page.status_code != 200) + (api.status_code != 200))
                if api.status_code == 200:
                    replies.append(api.json())
        return seen

    correction = service.settings.home / "positions.csv"
    correction.write_text(CORRECTION)
    before = httpx.get(address + ESTIMATES).json()
    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read, number) for number in range(READERS)]
        try:
            command = [*BAROMETER, "import", "positions", correction]  # it ends in a full run
            subprocess.run(command, env=environment(service), check=True, capture_output=True)
            time.sleep(2)
        finally:
            over.set()
    after = httpx.get(address + ESTIMATES).json()
    assert before["rows"] != after["rows"]
    mixed = sum(reply not in (before, after) for reply in replies)
    return sum((reader.result() for reader in readers), Counter(mixed=mixed))


def measure() -> Iterator[Result]:
    with scratch_service(port=free_port()) as service:
        page_ids = [page_id for page_id, _ in synthetic.choose_pages(service, synthetic.PAPER_PARTIES)]
        synthetic.load(service, page_ids, synthetic.PAPER_POSTS)
        synthetic.settle_down(service)
        service.run_etl()
        with serving(service) as address:
            seen = read_during_etl(service, address)
    yield Result("20 readers during an ETL run: requests", seen["requests"])
    yield Result("20 readers: errors", seen["errors"], "= 0")
    yield Result("20 readers: replies that mix two runs", seen["mixed"], "= 0")
