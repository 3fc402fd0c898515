"""CPU for each reading beside Crawlee, and memory over 2,000 visits, on local pages of a real page's size."""

import asyncio
import gc
import json
import os
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from statistics import mean

from barometer.service import Service
from barometer.visitors import Visitors
from benchmarks.harness import Result, environment, run_measured, scratch_service
from collector.platforms.facebook.platform import FACEBOOK
from collector.simulator.clock import SimulatedClock
from collector.simulator.server import serve

READINGS = 400
VISITS = 2000
ME = [sys.executable, "-m", "benchmarks.collector_cost"]


def padding() -> str:
    """As in the captures: about 600 kB in 80 script blocks, a quarter of it Relay's, which has to be parsed."""
    rng = random.Random(0)
    blocks = []
    for number in range(80):
        rows = [
            {"id": rng.getrandbits(60), "module": f"Filler{rng.getrandbits(40):x}", "deps": [[1, "a"], None]}
            for _ in range(96)
        ]
        arguments = [f"adp_FillerRelayPreloader_{number}", {"__bbox": {"result": {"data": {"filler": rows}}}}]
        block = ["RelayPrefetchedStreamCache", "next", [], arguments] if number % 4 == 0 else rows
        blocks.append(f'<script type="application/json" data-sjs>{json.dumps({"require": [block]})}</script>')
    return "".join(blocks)


def read_with_ours(post_ids: list[str]) -> None:
    service = Service()
    [page] = service.pages(named=["cdu"])
    with Visitors(service) as visitors:
        visitor = visitors.on(FACEBOOK.name)
        assert sum(visitor.read_post(page, post_id).posts for post_id in post_ids) == len(post_ids)


def read_with_crawlee(post_ids: list[str]) -> None:
    from crawlee.crawlers import PlaywrightCrawler

    from collector.platforms.facebook.chromium import find_chromium
    from collector.platforms.facebook.evidence import Capture, extract
    from collector.platforms.facebook.parse import parse

    posts = []

    async def crawl() -> None:
        # The only settings given are those without which the system's Chromium does not start.
        crawler = PlaywrightCrawler(
            browser_launch_options={"executable_path": find_chromium(), "chromium_sandbox": False}
        )

        @crawler.router.default_handler
        async def handle(context) -> None:
            posts.extend(parse(extract(Capture(await context.page.content()))).posts)

        await crawler.run([f"{os.environ['BAROMETER_FACEBOOK_URL']}/cdu/posts/{post_id}/" for post_id in post_ids])

    asyncio.run(crawl())
    assert len(posts) == len(post_ids)


def visit_often(_: list[str]) -> None:
    from collector.visiting.round import visit_and_reschedule

    service = Service()
    pages = service.pages(["DE"])
    with Visitors(service) as visitors:
        visitor = visitors.on(FACEBOOK.name)
        for number in range(VISITS):
            service.clock.sleep(3 * 3600 / len(pages))
            assert visit_and_reschedule(visitor, pages[number % len(pages)].page_id)[0].posts


def measure() -> Iterator[Result]:
    from barometer.demo.running import simulated_site  # its libraries would count against both sides

    clock = SimulatedClock(datetime(2026, 6, 1, tzinfo=UTC))
    with scratch_service(clock) as service:
        site = simulated_site(service.pages(["DE"]), clock, timedelta(days=600), timedelta(days=30))
        site.padding = padding()
        post_ids = [post.post_id for post in site.find_page("cdu").posts[:READINGS]]
        with serve(site.answer) as url:
            env = environment(service, facebook_url=url, facebook_seconds_per_load=0, browser_scroll_wait=1)
            ours = run_measured([*ME, "read_with_ours", *post_ids], env, 0.25)
            theirs = run_measured([*ME, "read_with_crawlee", *post_ids], env, 0.25)
            yield Result("collector: readings a CPU-second, stored", READINGS / ours.cpu_seconds)
            yield Result("collector: readings a CPU-second for Crawlee, not stored", READINGS / theirs.cpu_seconds)
            yield Result(
                "collector: times Crawlee's readings a CPU-second", theirs.cpu_seconds / ours.cpu_seconds, ">= 3"
            )
            # This clock lies months before the real one, which dated the readings above.
            memory = run_measured([*ME, "visit_often"], env | {"BAROMETER_STAND_IN_CLOCK": "true"}, 0.5).megabytes
    quarter = len(memory) // 4
    yield Result("2,000 visits: peak MB with the browser", max(memory), "< 1000")
    yield Result(
        "2,000 visits: memory of the last quarter over the second",
        mean(memory[-quarter:]) / mean(memory[quarter : 2 * quarter]),
        "< 1.1",
    )


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as our commands do, and here for Crawlee too
    globals()[sys.argv[1]](sys.argv[2:])
