"""Made-up data for the tests."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from collector.pages import load_pages
from collector.platforms.choosing import find_page
from collector.simulator.world import SimulatedPage
from db import writer
from db.records import Batch, Interval, Post

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
NOW = datetime(2026, 8, 12, 12, tzinfo=UTC)
MONDAY = datetime(2022, 5, 2, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LABOUR, NATIONALIST = "partitlaburista", "partitnazzjonalista"  # Malta's two large parties


def page_of(service, handle):
    with service.engine.connect() as conn:
        return find_page(load_pages(conn), handle)


def simulate(site, service, handle=LABOUR, hours_ago=(30, 20, 10)):
    """Put a built-in page on the stand-in. Returns its page_id and its simulated twin."""
    page = page_of(service, handle)
    twin = SimulatedPage(page.handle, page.names[0], *page.account_ids)
    twin.publish(site.clock.now() - hours * HOUR for hours in hours_ago)
    site.pages.append(twin)
    return page.page_id, twin


def post(number, published_at, **counts):
    return Post(post_id=str(10**12 + number), published_at=published_at, **counts)


def store(service, handle, posts=(), read_at=None, covers=None, source="table"):
    """One batch of readings of a page. Returns its id."""
    page_id = page_of(service, handle).page_id
    batch = Batch(platform="facebook", source=source, route="file", started_at=read_at or NOW, target="made-up.csv")
    with service.engine.begin() as conn:
        batch_id = writer.open_batch(conn, batch)
        writer.store_posts(conn, batch_id, batch, writer.post_frame(posts, page_id, read_at))
        if covers:
            writer.store_interval(
                conn, batch_id, Interval(page_id=page_id, start=covers[0], end=covers[1], basis="stated")
            )
    return batch_id


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.write_bytes(text.encode(encoding))
    return path


def daily(service, handle, first, every_hours, comments, covers=(MONDAY, MONDAY + 28 * DAY)):
    hours = range(0, int((covers[1] - covers[0]) / HOUR), every_hours)
    posts = [post(first + h, covers[0] + h * HOUR, reactions=comments * 3, comments=comments) for h in hours]
    return store(service, handle, posts, covers=covers)


def follow(cli, site, platform, party="PL", hours_ago=(30, 20, 10), appeal=100):
    """Give a Maltese party a simulated account."""
    handle = f"{party.lower()}.example" if platform == "bluesky" else party.lower()
    address = handle if platform == "bluesky" else f"https://server.example/@{handle}"
    with patch("barometer.service.Service.run_etl"):  # an account without posts changes no result
        cli("import", "parties", write("accounts.csv", f"country,name,{platform}\nMT,{party},{address}\n"))
    twin = SimulatedPage(handle, f"Simulated {party}")
    twin.publish((site.clock.now() - hours * HOUR for hours in hours_ago), appeal)
    site.pages.append(twin)
    return twin


TOPICS = {topic: [f"{topic}{n}" for n in range(8)] for topic in ("politics", "sport", "money", "weather", "film")}


def sentence(rng, topic):
    return " ".join(rng.choices(TOPICS[topic], k=6))
