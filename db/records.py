"""What every source yields, and the writer stores."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


Text = Annotated[str, AfterValidator(storable)]
Count = Annotated[int, Field(ge=0, lt=10**12, strict=True)]
POST_ID = r"^[!-~]{1,900}$"  # no space, which the writer relies on; each platform has a narrower pattern


class Outcome(StrEnum):
    OK = "ok"
    LOGIN_WALL = "login_wall"
    BLOCKED = "blocked"
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    UNKNOWN_LAYOUT = "unknown_layout"
    FAILED = "failed"  # no usable reply: network, time-out or server error
    CONFLICT = "conflict"  # another page than our entry names


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PageReading(Record):
    name: Text | None = None
    handle: Text | None = None
    account_ids: tuple[Text, ...] = ()
    followers: Count | None = None
    followers_exact: bool | None = None
    page_likes: Count | None = None
    page_likes_exact: bool | None = None
    talking_about: Count | None = None


class Post(Record):
    """A post with its counts at one moment. Without an id it is only a sighting."""

    post_id: Annotated[str, Field(pattern=POST_ID)] | None
    published_at: AwareDatetime
    author_id: Text | None = None
    author_name: Text | None = None
    url: Text | None = None
    kind: Text | None = None
    text: Text | None = None
    link: Text | None = None
    shared_post_id: Text | None = None
    pinned: bool = False
    reactions: Count | None = None
    reactions_by_type: dict[str, Count] | None = None
    comments: Count | None = None
    shares: Count | None = None
    views: Count | None = None
    plays: Count | None = None
    rounded: tuple[str, ...] = ()


class Interval(Record):
    """All that the page published from `start` up to, but not including, `end` is known."""

    page_id: int
    start: datetime
    end: datetime
    basis: Literal["observed", "stated", "assumed"]


class Batch(Record):
    """One fetch or one imported file."""

    platform: str
    source: str
    route: str
    started_at: datetime
    page_id: int | None = None
    target: Text | None = None
    outcome: Outcome = Outcome.OK
    detail: Text | None = None
    file_digest: str | None = None
    file_options: str | None = None
    sample: bool = False  # a file with only some of its pages' posts
