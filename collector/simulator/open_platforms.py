"""A stand-in for Bluesky's API and for any Mastodon server, with simulated accounts."""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import escape
from types import MappingProxyType
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from collector.simulator.clock import SimulatedClock
from collector.simulator.server import Reply
from collector.simulator.stories import Json
from collector.simulator.world import SimulatedPage, SimulatedPost

CROWD = 2000
PAGING_LIMIT = 300
PAGING_SECONDS = 15 * 60
BLUESKY_EMBEDS = {"photo": "gallery", "video": "video", "reel": "video", "link": "external", "share": "record"}
QUOTE_LINK = '<p class="quote-inline">RE: <a href="https://other.example/@someone/1">other.example/@someone/1</a></p>'
POSTS = "app.bsky.feed.post"


@dataclass
class OpenSite:
    """A page's handle is its Bluesky handle or its Mastodon user name. All the pages' posts carry every hashtag."""

    clock: SimulatedClock
    pages: list[SimulatedPage] = field(default_factory=list)
    leanings: dict[str, float] = field(default_factory=dict)  # by handle, from 0 to 1: where in the crowd it is heard
    page_size: int = 100
    arrange: Callable[[list[SimulatedPost]], list[SimulatedPost]] = list  # reorders, freezes or cuts each feed
    moved: dict[str, str] = field(default_factory=dict)  # by handle, a Mastodon account's new address
    faults: list[Reply | None] = field(default_factory=list)  # each answers the next request; None lets it pass
    requests: list[str] = field(default_factory=list)
    paging_requests: Counter[int] = field(default_factory=Counter)  # by the end of each period of the limit

    def answer(self, target: str, form: str = "", headers: Mapping[str, str] = MappingProxyType({})) -> Reply:
        url = urlsplit(target)
        path = unquote(url.path)
        query = dict(parse_qsl(url.query))
        self.requests.append(target)
        if self.faults and (fault := self.faults.pop(0)):
            return fault
        size = min(self.page_size, int(query.get("limit", 20)))
        if path.startswith("/xrpc/"):
            return self._bluesky(path, query, size)
        return self._refuse_paging(query) or self._mastodon(path, query, size)

    def _refuse_paging(self, query: dict[str, str]) -> Reply | None:
        if "max_id" not in query and "min_id" not in query:
            return None
        period_end = (int(self.clock.now().timestamp()) // PAGING_SECONDS + 1) * PAGING_SECONDS
        self.paging_requests[period_end] += 1
        if self.paging_requests[period_end] <= PAGING_LIMIT:
            return None
        reset = datetime.fromtimestamp(period_end, UTC).isoformat()
        return Reply(
            ['{"error": "Too many requests"}'], 429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
        )

    def reposters(self, page: SimulatedPage, post: SimulatedPost) -> list[int]:
        rng = random.Random(post.post_id)
        people: dict[int, None] = {}  # a set that keeps its order
        while len(people) < min(post.counts(self.clock.now())["shares"], CROWD // 10):
            people[round(CROWD * rng.gauss(self.leanings.get(page.handle, 0.5), 0.15)) % CROWD] = None
        return list(people)

    def _bluesky(self, path: str, query: dict[str, str], size: int) -> Reply:
        actor, _, post_id = (query.get("uri") or query.get("uris") or "").removeprefix("at://").partition(f"/{POSTS}/")
        page, post = self._find(query.get("actor") or query.get("actors") or actor, post_id)
        start = int(query.get("cursor", 0))
        if path.endswith("getProfiles"):
            profiles = [_profile(page) | {"postsCount": len(page.feed(self.clock.now()))}] if page else []
            return _json({"profiles": profiles})
        if path.endswith("getPosts"):
            return _json({"posts": [self._post(page, post)] if page and post else []})
        if page is None:
            return _json({"error": "InvalidRequest", "message": "Profile not found"}, 400)
        items: list[Json]
        if path.endswith("getAuthorFeed"):
            name = "feed"
            items = [{"post": self._post(page, own)} for own in self.arrange(page.feed(self.clock.now()))]
        else:
            name = "repostedBy"
            items = [{"did": f"did:plc:person{n}"} for n in (self.reposters(page, post) if post else [])]
        more = {"cursor": str(start + size)} if start + size < len(items) else {}
        return _json({name: items[start : start + size], **more})

    def _post(self, page: SimulatedPage, post: SimulatedPost) -> Json:
        counts = post.counts(self.clock.now())
        time = _iso(post.published_at)
        embed = (
            {"embed": {"$type": f"app.bsky.embed.{BLUESKY_EMBEDS[post.kind]}"}} if post.kind in BLUESKY_EMBEDS else {}
        )
        return {
            "uri": f"at://{_profile(page)['did']}/{POSTS}/{post.post_id}",
            "author": _profile(page),
            "record": {"createdAt": time, "text": post.text, **embed},
            "indexedAt": time,
            **{"likeCount": counts["reactions"], "replyCount": counts["comments"], "repostCount": counts["shares"]},
        }

    def _mastodon(self, path: str, query: dict[str, str], size: int) -> Reply:
        now = self.clock.now()
        number = "".join(re.findall(r"/(\d+)", path))
        if path.startswith("/api/v1/timelines/tag/"):
            statuses = [self._status(page, post) for page in self.pages for post in page.feed(now)]
            return _paged(sorted(statuses, key=lambda status: -int(status["id"])), query, size)
        if path.startswith("/api/v1/accounts/") and (page := self._find(query.get("acct") or number, "")[0]):
            if not path.endswith("/statuses"):
                return _json(self._account(page) | {"statuses_count": len(page.feed(now))})
            return _paged([self._status(page, post) for post in self.arrange(page.feed(now))], query, size)
        for author, post in [(own, post) for own in self.pages for post in own.feed(now) if _id(post) == number]:
            if not path.endswith("/reblogged_by"):
                return _json(self._status(author, post))
            return _paged([_person(n) for n in sorted(self.reposters(author, post), reverse=True)], query, size)
        return _json({"error": "Record not found"}, 404)

    def _status(self, page: SimulatedPage, post: SimulatedPost) -> Json:
        counts = post.counts(self.clock.now())
        return {
            "id": _id(post),
            "created_at": _iso(post.published_at),
            "visibility": "public",
            "content": (QUOTE_LINK if post.kind == "share" else "") + f"<p>{escape(post.text)}</p>",
            "account": self._account(page),
            "mentions": [{"acct": name} for name in re.findall(r"@(\w+)", post.text)],
            "favourites_count": counts["reactions"],
            **{"replies_count": counts["comments"], "reblogs_count": counts["shares"]},
        }

    def _account(self, page: SimulatedPage) -> Json:
        account = {"id": page.profile_id, "acct": page.handle, "display_name": page.name}
        moved = {"moved": {"acct": self.moved[page.handle]}} if page.handle in self.moved else {}
        return {**account, "followers_count": page.followers, **moved}

    def _find(self, name: str, post_id: str) -> tuple[SimulatedPage | None, SimulatedPost | None]:
        page = next((p for p in self.pages if name.removeprefix("did:plc:") in (p.handle, p.profile_id)), None)
        posts = page.feed(self.clock.now()) if page else []
        return page, next((post for post in posts if post.post_id == post_id), None)


def _profile(page: SimulatedPage) -> Json:
    did = f"did:plc:{page.profile_id}"
    return {"did": did, "handle": page.handle, "displayName": page.name, "followersCount": page.followers}


def _person(number: int) -> Json:
    counts = {"followers_count": number * 37 % 900, "following_count": 20 + number * 91 % 400}
    return {"id": str(number), "acct": f"person{number}@people.example", **counts}


def _id(post: SimulatedPost) -> str:
    """Mastodon's ids rise with time."""
    return f"{int(post.published_at.timestamp())}{post.post_id[-9:]}"


def _paged(items: list[Json], query: dict[str, str], size: int) -> Reply:
    """`items` has the highest id first."""
    if "min_id" in query:
        return _json([item for item in items if int(item["id"]) > int(query["min_id"])][-size:])
    ids = [item["id"] for item in items]
    if query.get("max_id") in ids:  # also right for a feed that is out of order
        shown = items[ids.index(query["max_id"]) + 1 :][:size]
    else:
        shown = [item for item in items if int(item["id"]) < int(query.get("max_id", 10**30))][:size]
    reply = _json(shown)
    if len(shown) == size:
        reply.headers["Link"] = f'<https://server.example/next?max_id={shown[-1]["id"]}>; rel="next"'
    return reply


def _iso(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}.000Z"


def _json(value: Any, status: int = 200) -> Reply:
    return Reply([json.dumps(value)], status, {"Content-Type": "application/json"})
