"""Headlines of the real pages, and the embedding on the real tagged headlines."""

import gzip
import json
from collections.abc import Iterator

from benchmarks.harness import BAROMETER, SHARED, Result, environment, run_measured, scratch_service
from collector.news.headlines import read_article
from db.connection import run

NEWS = SHARED / "news"


def measure() -> Iterator[Result]:
    if not SHARED.exists():
        return
    pages = json.loads((NEWS / "pages" / "expected.json").read_text())
    found = [read_article(gzip.decompress((NEWS / "pages" / page["file"]).read_bytes())) for page in pages]
    pairs = list(zip(found, pages, strict=True))
    exact = sum(ours.headline == " ".join(page["title"].split()) for ours, page in pairs)
    yield Result("headlines: word for word as the reference", exact / len(pages), ">= 0.95")
    shared = [
        {t.lower() for t in ours.tags} & {t.lower() for t in page["topics"]} for ours, page in pairs if page["topics"]
    ]
    yield Result("tags: pages that share one with the reference", sum(map(bool, shared)) / len(shared))
    with scratch_service() as service:
        commands = {
            "headlines": sorted((NEWS / "pages").glob("*.gz")),
            "articles": sorted((NEWS / "headlines").glob("*.gz")),
            "embed": [],
            "topics": [],
            "import": [NEWS / "browsing_log.csv.gz", "--domains", NEWS / "domain_list.csv"],
        }
        for command, arguments in commands.items():
            yield run_measured([*BAROMETER, "news", command, *arguments], environment(service)).result(
                f"news {command}", "real"
            )
        with service.engine.connect() as conn:
            accuracy = run(conn, "SELECT tag_accuracy FROM analytics.news_study").scalar_one()
    yield Result("tag pairs: accuracy, split by headline", accuracy, ">= 0.863")
