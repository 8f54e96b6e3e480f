"""One API that is asked many times: its pace, its rate limits, and when to leave it alone.

No failure here is held against anybody, so the uplink control has no part in it.
"""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from cardprobe.census.sources.asking import Lookup, NotAsked, Unknown
from cardprobe.census.sources.limits import is_rate_limit, pause_asked
from cardprobe.net.flow import Halted
from cardprobe.net.network import Network
from cardprobe.net.visit import Visit
from cardprobe.text import duration
from cardprobe.wire import NEVER_SENT, Ask, Failure, Reply

T = TypeVar("T")

_TRIES = 3
_LIMITS_IN_A_ROW = 4
_UNSTATED_PAUSE = 60.0
_MAX_STRIKES = 12
_STRIKES_FOR_SILENCE = 4


@dataclass(frozen=True, slots=True)
class Terms:
    name: str
    at_once: int
    gap: float
    """Between requests, as a share of CARDPROBE_HOST_DELAY."""
    deadline: float = 1
    """As a multiple of DOWNLOAD_TIMEOUT."""
    if_unauthorised: str | None = None
    """Set where one 401 holds for every request."""
    if_limited: str = ""


@dataclass(frozen=True, slots=True)
class Patience:
    """The seconds of a rate limit that are waited out."""

    at_a_time: float
    in_all: float


PATIENT = Patience(120, math.inf)
HURRIED = Patience(5, 5)


class _Silent(Unknown):
    pass


class Service:
    def __init__(
        self,
        terms: Terms,
        patience: Patience,
        network: Network,
        send: Callable[[Ask, Visit], Awaitable[Reply]],
    ) -> None:
        self.terms, self._patience, self._send = terms, patience, send
        self._config, self._flow = network.config, network.flow
        self._idle: list[Visit] = []
        self._not_before = self._waited = 0.0
        self._strikes = 0
        self.given_up: str | None = None

    async def look_up(self, lookup: Lookup[T]) -> T:
        """Raises Unknown, or Halted."""
        if self.given_up:
            raise NotAsked(self.given_up)
        visit = self._idle.pop() if self._idle else Visit()
        try:
            ask = next(lookup)
            while True:
                ask = lookup.send(await self._answer(ask, visit))
        except StopIteration as done:
            self._strikes = 0
            value: T = done.value
            return value
        except Unknown as unknown:
            if not unknown.lasting:
                self._strikes += _STRIKES_FOR_SILENCE if isinstance(unknown, _Silent) else 1
            if self._strikes >= _MAX_STRIKES:
                self.given_up = self.given_up or str(unknown)
            raise
        finally:
            self._idle.append(visit)

    def hang_up(self) -> None:
        for visit in self._idle:
            visit.hang_up()

    async def _answer(self, ask: Ask, visit: Visit) -> Reply:
        """A reply that is whole or cut by the cap, and neither a rate limit nor a 5xx."""
        ask = replace(ask, timeout=self._config.download_timeout * self.terms.deadline)
        limits = failures = 0
        while True:
            await self._take_turn()
            reply = await self._send(ask, visit)
            if is_rate_limit(reply):
                limits += 1
                self._sit_out(pause_asked(reply), hopeless=limits == _LIMITS_IN_A_ROW)
                continue
            if reply.status == 401 and self.terms.if_unauthorised:
                self.given_up = f"it answered 401; {self.terms.if_unauthorised}"
                raise Unknown(self.given_up)
            if reply.status and reply.status < 500 and not reply.failure:
                if pause := pause_asked(reply):
                    self._sit_out(pause)
                return reply
            failures += 1
            visit.resolved.clear()
            if failures == _TRIES or reply.failure in (Failure.TIMEOUT, *NEVER_SENT):
                raise _why_failed(reply)
            await self._flow.sleep(self._config.host_delay * failures)

    async def _take_turn(self) -> None:
        while not self.given_up and (left := self._not_before - time.monotonic()) > 0:
            await self._flow.sleep(left)
        if self._flow.halted:
            raise Halted
        if self.given_up:
            raise NotAsked(self.given_up)
        self._not_before = time.monotonic() + self._config.host_delay * self.terms.gap

    def _sit_out(self, pause: float | None, *, hopeless: bool = False) -> None:
        if pause is None:
            pause = min(_UNSTATED_PAUSE, self._config.retry_seconds)
        now = time.monotonic()
        self._waited += max(0.0, now + pause - max(now, self._not_before))
        if hopeless or pause > self._patience.at_a_time or self._waited > self._patience.in_all:
            lasts = "" if hopeless else f" for {duration(pause)}"
            self.given_up = self.given_up or f"rate limited{lasts}{self.terms.if_limited}"
        else:
            self._not_before = max(self._not_before, now + pause)


def _why_failed(reply: Reply) -> Unknown:
    if reply.failure == Failure.OPTED_OUT:
        return _Silent("it is on the opt-out list")
    if reply.status is None:
        return _Silent(f"no answer ({reply.failure})")
    if reply.failure:
        kind = _Silent if reply.failure == Failure.TIMEOUT else Unknown
        return kind(f"its reply was cut short ({reply.failure})")
    return Unknown(f"it answered {reply.status}")
