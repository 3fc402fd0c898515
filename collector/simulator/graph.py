"""A stand-in for the Graph API, over the same simulated pages."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from collector.simulator.site import Reply, Site
from collector.simulator.world import SimulatedPage, SimulatedPost
from db.vocabulary import REACTION_TYPES


@dataclass
class GraphSite:
    site: Site
    token: str
    page_size: int = 100
    loops: bool = False
    usage: int = 1
    errors: list[int | None] = field(default_factory=list)  # each answers the next request

    def answer(self, target: str, form: str, headers: Mapping[str, str]) -> Reply:
        url = urlsplit(target)
        self.site.requests.append(target)
        if headers.get("Authorization") != f"Bearer {self.token}":
            return _error(190)
        if self.errors and (code := self.errors.pop(0)):
            return _error(code)
        node, _, edge = url.path.split("/", 2)[2].partition("/")
        address, _, post_id = node.partition("_")
        if (page := self.site.find_page(address)) is None:
            return _error(100, 33)
        feed = page.feed(self.site.clock.now())
        if post_id:
            post = next((post for post in feed if post.post_id == post_id), None)
            return self._reply(self._post(page, post)) if post else _error(100, 33)
        if not edge:
            return self._reply(
                {"id": page.classic_id, "name": page.name, "username": page.handle, "followers_count": page.followers}
            )
        query = dict(parse_qsl(url.query))
        feed = [p for p in feed if int(query["since"]) <= p.published_at.timestamp() < int(query.get("until", 10**11))]
        start = int(query.get("after", 0))
        end = start + self.page_size
        following = f"https://graph.invalid/?access_token={self.token}&after={self.page_size if self.loops else end}"
        posts = [self._post(page, post) for post in feed[start:end]]
        return self._reply({"data": posts, "paging": {"next": following} if end < len(feed) else {}})

    def _post(self, page: SimulatedPage, post: SimulatedPost) -> dict[str, Any]:
        counts = post.counts(self.site.clock.now())
        return {
            "id": f"{page.classic_id}_{post.post_id}",
            "created_time": f"{post.published_at:%Y-%m-%dT%H:%M:%S}+0000",
            "message": post.text,
            **({"shares": {"count": counts["shares"]}} if counts["shares"] else {}),
            **{name: {"summary": {"total_count": counts[name]}} for name in ("reactions", "comments", *REACTION_TYPES)},
        }

    def _reply(self, answer: dict[str, Any]) -> Reply:
        return Reply([json.dumps(answer)], headers={"x-app-usage": json.dumps({"call_count": self.usage})})


def _error(code: int, subcode: int | None = None) -> Reply:
    return Reply([json.dumps({"error": {"code": code, "error_subcode": subcode, "message": "Simulated."}})], 400)
