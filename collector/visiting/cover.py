"""What a feed proves, and what it disproves, once it is set beside what we knew of the page."""

from datetime import UTC, datetime, timedelta

from collector.visiting.knowledge import Knowledge, KnownPost
from collector.visiting.order import SECOND, in_order, prove, proven_from
from collector.visiting.reading import Reading
from collector.visiting.silence import SHORTEST_SILENCE, plausible_silence
from collector.visiting.verdict import Stretch, Verdict

COUNT_STAYS_FRESH = timedelta(days=2)
END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def judge(knowledge: Knowledge, reading: Reading) -> Verdict:
    """Also corrects how far back the reading is said to reach."""
    verdict = Verdict(doubt=_check_end(knowledge, reading))
    now = knowledge.fetch.started_at
    shown = [*reading.order, *(post.published_at for post in reading.posts)]
    if not shown and not reading.reached:
        if reading.has_moved:
            last_post = max((post.published_at for post in knowledge.posts(now, now)), default=None)
            verdict.disproved = _cover_from(knowledge, last_post + SECOND) if last_post else []
        elif reading.is_empty and (previous_visit := knowledge.empty_since()):
            verdict.proven = (previous_visit, now)
        return verdict

    end = reading.until or now
    # If the clock is behind, the newest posts that we know lie in its future.
    known_until = max([*shown, end]) if reading.until else END_OF_TIME
    known = knowledge.posts(min(shown, default=reading.reached or end), known_until)
    verdict.disproved = _stretches_that_hid_posts(knowledge, reading, known)
    undeleted = [post.published_at for post in known if not post.is_deleted]
    reading.reached = proven_from(reading, max(undeleted, default=None))
    top = max(in_order(reading.order), default=reading.reached)
    if top is None:
        if reading.order:
            verdict.doubt = "the feed is out of order"
        return verdict
    is_top_of_feed = reading.until is None
    if is_top_of_feed and any(time > top and time not in shown for time in undeleted):
        verdict.doubt = "the feed lacks a newer post that we know of"
        return verdict
    if is_top_of_feed:
        post_times = shown + [post.published_at for post in known]
        end = _end_of_believed_silence(knowledge, reading, verdict, post_times)
    if reading.reached:
        # Another post of the same second may lie just beyond the last one that we saw.
        start = max(reading.reached + SECOND, reading.trusted_from or reading.reached)
        verdict.proven = (start, end) if start < end else None
    return verdict


def _check_end(knowledge: Knowledge, reading: Reading) -> str | None:
    """A feed that ends before the profile's number of posts is reached has only broken off."""
    if not (reading.ended and reading.ends_after_all_posts):
        return None
    # Only counts taken after the feed's oldest post can be used: an earlier one includes none of the posts shown.
    fresh_from = knowledge.fetch.started_at - COUNT_STAYS_FRESH
    ends_at = min(reading.order, default=reading.until or fresh_from)
    counts = _post_counts(knowledge, reading, max(fresh_from, ends_at))
    post_ids = [post.post_id for post in reading.posts if post.post_id]
    found = len(post_ids) + knowledge.posts_other_than(post_ids)
    if counts and found >= counts[-1]:
        return None
    reading.ended = False
    reading.is_empty = False
    prove(reading)
    if not counts:
        return "the feed ends, and the profile has no recent count of posts to check that by"
    return f"the feed ends after {found} of the profile's {counts[-1]} posts"


def _stretches_that_hid_posts(knowledge: Knowledge, reading: Reading, known: list[KnownPost]) -> list[Stretch]:
    """Where a post turns up in covered time, the cover between the known posts around it was false."""
    known_times = {post.published_at for post in known}
    new_times = [post.published_at for post in reading.posts if post.published_at not in known_times]
    stretches = set()
    for time in knowledge.claimed(new_times) if new_times else []:
        before = max((other for other in known_times if other < time), default=time - SHORTEST_SILENCE)
        after = min((other for other in known_times if other > time), default=knowledge.fetch.started_at)
        stretches.add((before + SECOND, max(after, time + SECOND)))
    return sorted(stretches)


def _end_of_believed_silence(
    knowledge: Knowledge, reading: Reading, verdict: Verdict, post_times: list[datetime]
) -> datetime:
    """A frozen feed looks like a quiet page, so the time after the newest post needs more than the feed's word.

    Returns the time of the fetch, unless the silence is in doubt.
    """
    now = knowledge.fetch.started_at
    if not post_times:
        return now
    newest = max(post_times)
    if now - newest > SHORTEST_SILENCE:
        verdict.silent_since = newest
    if reading.has_moved:
        verdict.doubt = "the account has moved"
    elif counts := _post_counts(knowledge, reading, newest):
        if counts[-1] <= counts[0]:
            return now
        verdict.doubt = "the profile counts new posts that the feed does not show"
    elif verdict.silent_since is None or _is_plausible(knowledge, reading, post_times):
        return now
    else:
        verdict.doubt = f"the feed has shown nothing new since {newest:%Y-%m-%d}, which is unlike the page"
    verdict.disproved += _cover_from(knowledge, newest + SECOND)
    return newest + SECOND


def _is_plausible(knowledge: Knowledge, reading: Reading, post_times: list[datetime]) -> bool:
    """If a second route shows the same silence, it is believed for twice as long. No longer, as both may be frozen."""
    now = knowledge.fetch.started_at
    newest_post = max(post_times)
    # A gap or a sample leaves posts out, and would make any page seem used to long pauses.
    plausible = plausible_silence(knowledge.whole_pauses(post_times, in_order(reading.order)))
    if now - newest_post <= plausible:
        return True
    if now - newest_post > 2 * plausible:
        return False
    confirmed_at = knowledge.confirmed_at(newest_post)
    return confirmed_at is not None and now - confirmed_at <= plausible


def _cover_from(knowledge: Knowledge, start: datetime) -> list[Stretch]:
    """From `start` until now, if earlier visits took that silence as real."""
    return [(start, knowledge.fetch.started_at)] if knowledge.claimed([start]) else []


def _post_counts(knowledge: Knowledge, reading: Reading, since: datetime) -> list[int]:
    own = [] if reading.post_count is None else [reading.post_count]
    return [*knowledge.post_counts(since), *own]
