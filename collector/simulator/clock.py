"""Clocks that can be advanced."""

import time
from datetime import datetime, timedelta

import httpx

from db.errors import BarometerError


class SimulatedClock:
    """Moves when it is advanced or slept on, and also at `speed` times real time."""

    def __init__(self, start: datetime, speed: float = 0.0) -> None:
        self.start = start
        self.speed = speed
        self._started = time.monotonic()

    def now(self) -> datetime:
        return self.start + timedelta(seconds=(time.monotonic() - self._started) * self.speed)

    def advance(self, **span: float) -> None:
        self.start += timedelta(**span)

    def sleep(self, seconds: float) -> None:
        if self.speed:
            time.sleep(seconds / self.speed)
        else:
            self.advance(seconds=seconds)


class RemoteClock:
    """The clock of a stand-in that runs in another process."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._client = httpx.Client(trust_env=False)

    def now(self) -> datetime:
        return self._ask({})

    def sleep(self, seconds: float) -> None:
        self._ask({"sleep": seconds})

    def _ask(self, query: dict[str, float]) -> datetime:
        try:
            return datetime.fromisoformat(self._client.get(f"{self.url}/_clock", params=query).text)
        except (httpx.HTTPError, ValueError):
            raise BarometerError(
                f"No stand-in answers at {self.url}. Start `barometer stand-in`, or unset BAROMETER_STAND_IN_CLOCK."
            ) from None
