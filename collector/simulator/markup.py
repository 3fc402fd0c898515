"""The stand-in's HTML."""

import json
from datetime import datetime
from html import escape

from collector.simulator.stories import Json, abbreviate, post_url
from collector.simulator.world import SimulatedPage, SimulatedPost

LOGIN_FORM = '<form id="login_form" action="/login/"></form>'
LOGIN_QUERY: dict[str, list[Json]] = {"useCometLogInFormQuery": [{"data": {"login_data": {"locale": "en_US"}}}]}
ASSETS = """<style>@font-face { font-family: x; src: url(/static/font.woff2) } body { font-family: x }</style>
<p>Simulated page.</p><img src="/static/photo.jpg"><video src="/static/video.mp4" autoplay muted></video>"""

# The feed loads on scrolling, but only once the cookie dialog and then the login prompt are out of the way.
FEED_SCRIPT = """
<div id="feed" style="height: 3000px"></div>
<script>
function dialog(label, then) {
    document.body.insertAdjacentHTML('beforeend',
        `<div role="dialog"><div role="button" aria-label="${label}">${label}</div></div>`);
    const box = document.body.lastElementChild;
    box.firstChild.onclick = () => { box.remove(); then(); };
}
let cursor = CURSOR, busy = false;
async function more() {
    if (busy || cursor === null || document.querySelector('[role=dialog]') || !scrollY) return;
    busy = true;
    const form = new URLSearchParams({
        fb_api_req_friendly_name: 'ProfileCometTimelineFeedRefetchQuery',
        variables: JSON.stringify({id: 'PAGE', cursor: String(cursor)}),
    });
    const reply = await fetch('/api/graphql/', {method: 'POST', body: form});
    cursor = (await reply.text()).match(/"has_next_page": true, "end_cursor": "(\\d+)"/)?.[1] ?? null;
    feed.style.height = feed.offsetHeight + 3000 + 'px';
    busy = false;
}
addEventListener('scroll', more);
if (!document.cookie.includes('consent')) {
    dialog('Decline optional cookies', () => { document.cookie = 'consent=1; path=/'; dialog('Close', more); });
}
</script>"""

PLUGIN_SCRIPT = """
<div id="feed"></div>
<script>
let busy = false;
async function more() {
    if (busy) return;
    busy = true;
    const reply = await fetch(`/platform/plugin/tab/renderer/?page=PAGE&cursor=${feed.children.length}`);
    feed.insertAdjacentHTML('beforeend', await reply.text());
    busy = false;
}
addEventListener('scroll', more);
more();
</script>"""


def document(title: str, body: str, head: str = "") -> str:
    return (
        f'<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>{head}</head>'
        f"<body>{body}</body></html>"
    )


def script_blocks(queries: dict[str, list[Json]]) -> str:
    blocks = []
    for query, parts in (LOGIN_QUERY | queries).items():
        for part in parts:
            arguments = [f"adp_{query}RelayPreloader_0", {"__bbox": {"result": part}}]
            block = {"require": [["ScheduledServerJS", [["RelayPrefetchedStreamCache@0a", "next", [], arguments]]]]}
            text = json.dumps(block).replace("<", "\\u003c")
            blocks.append(f'<script type="application/json" data-sjs>{text}</script>')
    return "".join(blocks)


def page_document(page: SimulatedPage, queries: dict[str, list[Json]], cursor: int, padding: str) -> str:
    summary = f"{page.name}. {page.followers * 9 // 10:,} likes · {page.followers // 50:,} talking about this."
    script = FEED_SCRIPT.replace("CURSOR", str(cursor)).replace("PAGE", page.profile_id)
    head = f'<meta property="og:description" content="{escape(summary)} Simulated." />'
    return document(page.name, ASSETS + script_blocks(queries) + padding + script, head)


def plugin_document(page: SimulatedPage) -> str:
    header = (
        f'<a class="_1drp" href="https://www.facebook.com/{page.classic_id}">{escape(page.name)}</a>'
        f'<div class="_1drq">{page.followers:,} followers</div>'
    )
    return document("Facebook", header + PLUGIN_SCRIPT.replace("PAGE", page.profile_id))


def plugin_entry(page: SimulatedPage, post: SimulatedPost, now: datetime) -> str:
    counts = post.counts(now)
    buttons = "".join(
        f'<td><div title="{title}">{abbreviate(counts[name]) if counts[name] else title}</div></td>'
        for title, name in (("Like", "reactions"), ("Comment", "comments"), ("Share", "shares"))
    )
    return (
        f'<div class="userContentWrapper" style="height: 400px"><div class="_2_79">{escape(page.name)}</div>'
        f'<a href="{post_url(page, post, now)}?ref=embed_page">'
        f'<abbr data-utime="{int(post.published_at.timestamp())}"></abbr></a>'
        f'<div data-testid="post_message"><p>{escape(post.text)}</p></div><table><tr>{buttons}</tr></table></div>'
    )
