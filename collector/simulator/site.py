"""What the stand-in answers to each address."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from urllib.parse import parse_qsl, unquote, urlsplit

from collector.simulator import markup, stories
from collector.simulator.clock import SimulatedClock
from collector.simulator.stories import Json
from collector.simulator.world import SimulatedPage, SimulatedPost


@dataclass
class Reply:
    chunks: Iterable[str | bytes]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    breaks: str | None = None  # "cut" or "hang", halfway through


def _notice(title: str, text: str) -> Reply:
    return Reply([markup.document(title, text)])


FAILURES = {
    "login_wall": Reply([], 302, {"Location": "/login/?next=page"}),
    "blocked": _notice("Facebook", markup.LOGIN_FORM + "This has been blocked by our security systems."),
    "temporary_block": _notice("You're Temporarily Blocked", markup.script_blocks({})),
    "rate_limited": _notice("Facebook", markup.script_blocks({"Feed": [{"errors": [{"code": 1675004}]}]})),
    "unavailable": _notice("Facebook", markup.script_blocks({}) + "This content isn't available right now"),
    "unknown_layout": _notice("Facebook", markup.script_blocks({"New": [{"data": {"redesigned": True}}]})),
    "429": Reply(["Too many requests"], 429),
    "500": Reply(["Server error"], 500),
}
BREAKS = ("cut", "hang")
LOGIN_NEEDED = Reply(['for (;;);{"error": 1357001}'])


@dataclass
class Site:
    clock: SimulatedClock
    pages: list[SimulatedPage] = field(default_factory=list)
    feed_depth: int = 3  # posts that a page shows before it asks for a login
    plugin_depth: int = 5
    loop_after: int | None = None  # the feed jumps back to its top after this many posts
    with_counts: bool = True
    padding: str = ""  # added to each document, to bring it to a real page's size
    faults: list[str] = field(default_factory=list)  # of FAILURES or BREAKS; each spoils the next request
    scroll_faults: list[str] = field(default_factory=list)  # the same, for replies to scrolling
    requests: list[str] = field(default_factory=list)

    def answer(self, target: str, form: str = "", headers: Mapping[str, str] = MappingProxyType({})) -> Reply:
        url = urlsplit(target)
        path, query = unquote(url.path), dict(parse_qsl(url.query) + parse_qsl(form))
        if path == "/_clock":
            self.clock.advance(hours=float(query.get("advance_hours", 0)))
            self.clock.sleep(float(query.get("sleep", 0)))
            return Reply([self.clock.now().isoformat()])
        self.requests.append(path)
        if path.startswith(("/static/", "/favicon")):
            return Reply([""])
        if path.startswith("/login"):
            return _notice("Log into Facebook", markup.LOGIN_FORM)
        faults = self.scroll_faults if path.startswith(("/api/", "/platform/")) else self.faults
        fault = faults.pop(0) if faults else None
        if fault in FAILURES:
            return FAILURES[fault]
        reply = self._route(path, query, logged_in="c_user=" in headers.get("Cookie", ""))
        return Reply(reply.chunks, reply.status, reply.headers, fault)

    def find_page(self, address: str) -> SimulatedPage | None:
        return next((p for p in self.pages if address.lower() in (p.handle, p.classic_id, p.profile_id)), None)

    def _route(self, path: str, query: dict[str, str], logged_in: bool) -> Reply:
        if reel := re.fullmatch(r"/reel/(\d+)/?", path):
            return self._reel(reel[1][::-1])
        if "variables" in query:
            variables = json.loads(query["variables"])
            query = {"page": variables["id"], "cursor": variables["cursor"]}
        page = self.find_page(query.get("page") or query.get("href", "").rpartition("/")[2] or path.split("/")[1])
        if page is None or page.failure:
            return FAILURES[page.failure if page and page.failure else "unavailable"]
        if path == "/plugins/page.php":
            return Reply([markup.plugin_document(page)])
        if path.startswith("/platform/plugin/"):
            return self._plugin_entries(page, int(query["cursor"]))
        if path.startswith("/api/graphql"):
            return self._scroll(page, int(query["cursor"]), logged_in)
        if post := re.search(r"/posts/(?:(\d+)|pfbid\d+x(\d+))", path):
            return self._permalink(page, post[1] or post[2][::-1])
        return self._page(page)

    def _page(self, page: SimulatedPage) -> Reply:
        feed = page.feed(self.clock.now())
        parts = stories.feed_parts("user", [self._story(page, post) for post in feed[:1]], 1, len(feed) > 1)
        pinned = {"pinned_post_story": self._story(page, page.pinned)} if page.pinned else None
        parts[0]["data"]["user"]["profile_pinned_post"] = pinned
        parts[0]["errors"] = [{"message": "A field failed, as some always do.", "severity": "ERROR"}]
        queries = {"ProfileCometHeaderQuery": [stories.header(page)], "ProfileCometTimelineFeedQuery": parts}
        return Reply([markup.page_document(page, queries, 1, self.padding)])

    def _scroll(self, page: SimulatedPage, cursor: int, logged_in: bool) -> Reply:
        feed = page.feed(self.clock.now())
        depth = len(feed) if logged_in else self.feed_depth
        if cursor >= depth:
            return LOGIN_NEEDED
        if self.loop_after and cursor >= self.loop_after:
            cursor = 1
        end = min(cursor + 3, depth)
        shown = [self._story(page, post) for post in feed[cursor:end]]
        return Reply([json.dumps(part) + "\r\n" for part in stories.feed_parts("node", shown, end, end < len(feed))])

    def _plugin_entries(self, page: SimulatedPage, cursor: int) -> Reply:
        now = self.clock.now()
        shown = page.feed(now)[cursor : min(cursor + 5, self.plugin_depth)]
        return Reply([markup.plugin_entry(page, post, now) for post in shown])

    def _permalink(self, page: SimulatedPage, post_id: str) -> Reply:
        post = self._find_post(page, post_id)
        if post is None:
            return FAILURES["unavailable"]
        return self._post_document(page, [{"data": {"node_v2": self._story(page, post)}}])

    def _reel(self, post_id: str) -> Reply:
        for page in self.pages:
            if post := self._find_post(page, post_id):
                return self._post_document(page, stories.reel_parts(page, post, self.clock.now()))
        return FAILURES["unavailable"]

    def _post_document(self, page: SimulatedPage, parts: list[Json]) -> Reply:
        return Reply([markup.document(page.name, markup.ASSETS + markup.script_blocks({"Post": parts}) + self.padding)])

    def _find_post(self, page: SimulatedPage, post_id: str) -> SimulatedPost | None:
        return next((post for post in page.posts if post.post_id == post_id and not post.deleted), None)

    def _story(self, page: SimulatedPage, post: SimulatedPost) -> Json:
        return stories.story(page, post, self.clock.now(), with_counts=self.with_counts)
