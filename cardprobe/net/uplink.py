"""Tells our outage from theirs.

A network failure counts against a host only once the uplink is known to have worked after it:
another host answered a later request, or a control succeeded. The control is CONTROL_URL, or a
bare connection to a witness, which is a host that answered earlier.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from http import HTTPStatus

from cardprobe.config import Config
from cardprobe.net.client import Client
from cardprobe.net.flow import Flow, new_future, settle
from cardprobe.text import duration
from cardprobe.urls import Target, host_of
from cardprobe.wire import Ask, Failure

_SILENT_HOSTS = 5
_TICK = 0.05
_CONTROL_SPACING = 0.5
_CONTROL_TIMEOUT = 4.0
_HEAD_START = 1.0
# An outage that drops packets shows no failure until the deadline, and may be over by then.
_SUSPICIOUS_SILENCE = 3.0
_MAX_WITNESSES = 64
_WITNESSES_PER_CONTROL = 4
WITNESSES_OF_A_MONITOR = 3

NO_ANSWER = (
    "no host has answered, so this machine may be offline; if it is not, set "
    "CARDPROBE_CONTROL_URL to an https URL that is known to be up"
)


class Uplink:
    def __init__(
        self, config: Config, client: Client, flow: Flow, may_contact: Callable[[str], bool]
    ) -> None:
        self._config, self._client, self._flow = config, client, flow
        self._may_contact = may_contact
        self._witnesses: deque[str] = deque(maxlen=_MAX_WITNESSES)
        self._silent_hosts: set[str] = set()
        self._in_doubt: deque[tuple[float, asyncio.Future[bool]]] = deque()
        self._paused: list[asyncio.Future[None]] = []
        self._heard_at = self._busy_at = time.monotonic()
        self._controlled_at = self._back_at = 0.0
        self._control_wanted = False
        self._certificate_failed = False
        self._monitoring, self._patience = False, config.offline_patience
        self._for_good = self._lost_witnesses = False
        self.offline = False
        self.outages = 0
        self.silent_hosts_to_blame_us = _SILENT_HOSTS
        """With no control, this many silent hosts and no answer mean that we may be offline."""

    def keep_watch(self, patience: float, *, for_good: bool) -> None:
        """A monitor is there to see hosts die, so the silence of one or two is not our outage."""
        self._monitoring, self._patience, self._for_good = True, patience, for_good

    def dismiss(self, target: Target) -> None:
        """A host that was shown to be down can vouch for nothing."""
        if target.origin in self._witnesses and len(self._witnesses) > 1:
            self._witnesses.remove(target.origin)

    def answered(self, target: Target, asked_at: float = 0.0) -> None:
        if self.is_blind:  # this answer vouches for no failure from before it
            self._back_at = time.monotonic()
            self._blame_us()
        if target.origin not in self._witnesses:
            self._witnesses.appendleft(target.origin)
        self._heard_at = time.monotonic()
        self._worked_at(asked_at)

    def silent(self, target: Target, failure: Failure | None) -> None:
        self._certificate_failed |= failure == Failure.CERTIFICATE
        if len(self._silent_hosts) < _SILENT_HOSTS:
            self._silent_hosts.add(target.host)

    async def was_up(self, asked_at: float) -> bool:
        """Whether a request that has just failed did so on a working uplink."""
        if self.offline or self.is_blind or asked_at < self._back_at:
            return False
        self._in_doubt.append((time.monotonic(), known := new_future()))
        return bool(await self._flow.park(known))

    async def until_up(self, *, check: bool = False) -> None:
        """Returns at once unless the uplink is down, or `check` asks for a fresh control."""
        if self.offline or (check and self.has_control):
            self._control_wanted = True
            self._paused.append(up := new_future())
            await self._flow.wait(up)

    async def watch(self) -> None:
        while not self._flow.halted:
            await asyncio.sleep(_TICK)
            if not self.has_control:
                self._go_on_without_control()
            elif self._control_is_due() and not await self._control():
                await self._sit_out_outage()

    @property
    def has_control(self) -> bool:
        url = self._config.control_url or ""
        # Plain HTTP can't show that our trust store works.
        usable = url.lower().startswith("https:") or (url and not self._certificate_failed)
        return bool(usable or self._witnesses)

    @property
    def is_blind(self) -> bool:
        """A monitor that has heard from no host goes on, but has no control to wait for."""
        silent = len(self._silent_hosts) >= self.silent_hosts_to_blame_us
        return self._monitoring and (silent or self._lost_witnesses) and not self.has_control

    @property
    def _spacing(self) -> float:
        """Witnesses take turns, so each is visited no more often than the host delay allows."""
        if self._config.control_url or not self._witnesses:
            return _CONTROL_SPACING
        return max(_CONTROL_SPACING, self._config.host_delay / len(self._witnesses))

    def _control_is_due(self) -> bool:
        now = time.monotonic()
        if not self._flow.active:
            self._heard_at = now
        silent = now - self._heard_at > _SUSPICIOUS_SILENCE
        wanted = self._control_wanted or silent or bool(self._in_doubt)
        return wanted and now - self._controlled_at >= self._spacing

    async def _control(self) -> bool:
        began = self._controlled_at = time.monotonic()
        self._client.resolver.forget()  # a cached address would hide a resolver that has died
        controls = self._controls()
        # With every witness opted out there is nothing left to doubt the failures with.
        if controls and self._can_blame_us() and not await self._any_passes(controls):
            return False
        self._go_on(began)
        return True

    def _go_on(self, since: float) -> None:
        self._heard_at = time.monotonic()
        if self.offline:
            self.offline, self._back_at = False, since
            self.outages += 1
        self._worked_at(since)
        self._control_wanted = False
        while self._paused:
            settle(self._paused.pop(), None)

    def _can_blame_us(self) -> bool:
        if self._config.control_url or self._lost_witnesses or not self._monitoring:
            return True
        hosts = {host_of(origin) for origin in self._witnesses if self._may_contact(origin)}
        return len(hosts) >= WITNESSES_OF_A_MONITOR

    def _controls(self) -> list[Ask]:
        self._witnesses.rotate(-1)
        origins = [origin for origin in self._witnesses if self._may_contact(origin)]
        asks = [Ask(origin, timeout=_CONTROL_TIMEOUT, connect_only=True) for origin in origins]
        if url := self._config.control_url:
            asks.insert(0, Ask(url, max_bytes=1, timeout=_CONTROL_TIMEOUT, from_setting=True))
        return asks[:_WITNESSES_PER_CONTROL]

    async def _any_passes(self, controls: list[Ask]) -> bool:
        """The others are tried only if the first is slow or fails, but all within a short time."""
        tries = [asyncio.create_task(self._passes(controls[0]))]
        try:
            done, _ = await asyncio.wait(tries, timeout=_HEAD_START)
            if not (done and tries[0].result()):
                tries += [asyncio.create_task(self._passes(ask)) for ask in controls[1:]]
            for outcome in asyncio.as_completed(tries):
                if await outcome:
                    return True
            return False
        finally:
            for attempt in tries:
                attempt.cancel()

    async def _passes(self, ask: Ask) -> bool:
        reply = await self._client.fetch(ask)
        if reply.status is None:
            return reply.failure is None
        return reply.status != HTTPStatus.NETWORK_AUTHENTICATION_REQUIRED  # a captive portal

    def _worked_at(self, moment: float) -> None:
        while self._in_doubt and self._in_doubt[0][0] <= moment:
            settle(self._in_doubt.popleft()[1], True)

    def _blame_us(self) -> None:
        while self._in_doubt:
            settle(self._in_doubt.popleft()[1], False)

    async def _sit_out_outage(self) -> None:
        self.offline = True
        self._blame_us()
        patience = self._patience
        waits_for_control = self._for_good and self._config.control_url
        give_up = math.inf if waits_for_control else time.monotonic() + patience
        while time.monotonic() < give_up and not self._flow.halted:
            await asyncio.sleep(2 * self._spacing)
            if await self._control():
                return
        if self._for_good:
            # The witnesses may have died themselves. Probes go on, and count once one is answered.
            self._witnesses.clear()
            self._lost_witnesses = True
            self._go_on(time.monotonic())
            return
        if self._config.control_url:
            tried, cure = "CARDPROBE_CONTROL_URL", "check that setting"
        else:
            tried = "the hosts that answered earlier"
            cure = "set CARDPROBE_CONTROL_URL to an https URL that is known to be up"
        self._flow.halt(
            f"this machine seems to be offline: for {duration(patience)} it could not reach "
            f"{tried}; if it is online, {cure}"
        )

    def _go_on_without_control(self) -> None:
        """Failures wait for a first answer as long as any request could still bring one."""
        now = time.monotonic()
        if self._flow.active or not self._in_doubt:
            self._busy_at = now
            return
        others_may_follow = self._flow.jobs > len(self._in_doubt)
        if now - self._busy_at < _TICK + others_may_follow * (self._config.host_delay + _TICK):
            return
        if len(self._silent_hosts) < self.silent_hosts_to_blame_us:
            self._worked_at(now)
        elif self._monitoring:
            self._blame_us()
        else:
            self._flow.halt(NO_ANSWER)
