"""One conversation at a time with a host, with a pause between them, and few with one address.

A host or an address is remembered only while it is in use or resting, so memory follows the rate.
"""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from cardprobe.net.flow import Flow, new_future, settle
from cardprobe.net.visit import Visit


@dataclass(slots=True)
class _Turns:
    taken: int = 0
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)
    resting: tuple[Visit, asyncio.TimerHandle] | None = None


class Pacer:
    def __init__(self, flow: Flow, delay: float, address_cap: int) -> None:
        self._flow = flow
        self._delay, self._address_cap = delay, address_cap
        self._hosts: dict[str, _Turns] = {}
        self._addresses: dict[str, _Turns] = {}
        self._away_until: dict[str, float] = {}

    async def enter(self, visit: Visit, host: str) -> None:
        if visit.host == host:
            return
        self.leave(visit)
        turns = self._hosts.get(host)
        if turns and turns.resting and turns.resting[0] is visit and not turns.waiting:
            # It is the same conversation, back from a redirect.
            turns.resting[1].cancel()
            turns.resting, visit.contacted = None, True
        else:
            await self._take(self._hosts, host, 1, visit)
        visit.host = host

    async def take_addresses(self, visit: Visit, addresses: Sequence[str]) -> None:
        """Any of them may be the one used. Taking them in order rules out a deadlock."""
        if not visit.addresses:
            for address in sorted(addresses):
                await self._take(self._addresses, address, self._address_cap, visit)
                visit.addresses = (*visit.addresses, address)

    def leave(self, visit: Visit) -> None:
        for address in visit.addresses:
            self._pass_on(self._addresses, address)
        if visit.host and visit.contacted and self._delay:
            loop = asyncio.get_running_loop()
            timer = loop.call_later(self._delay, self._pass_on, self._hosts, visit.host)
            self._hosts[visit.host].resting = visit, timer
        elif visit.host:
            self._pass_on(self._hosts, visit.host)
        visit.host, visit.addresses, visit.contacted = None, (), False

    def end(self, visit: Visit) -> None:
        visit.hang_up()
        self.leave(visit)

    def stay_away(self, host: str, seconds: float) -> None:
        self._away_until[host] = time.monotonic() + seconds
        asyncio.get_running_loop().call_later(seconds + 1, self._forget_absence, host)

    def seconds_away(self, host: str) -> float:
        return self._away_until.get(host, 0.0) - time.monotonic()

    def _forget_absence(self, host: str) -> None:
        if self.seconds_away(host) <= 0:
            self._away_until.pop(host, None)

    async def _take(self, table: dict[str, _Turns], key: str, most: int, visit: Visit) -> None:
        turns = table.setdefault(key, _Turns())
        if turns.taken < most:
            turns.taken += 1
            return
        turns.waiting.append(turn := new_future())
        visit.hang_up()  # thousands may be waiting, and each connection is a file
        await self._flow.park(turn)

    def _pass_on(self, table: dict[str, _Turns], key: str) -> None:
        turns = table[key]
        turns.resting = None
        while turns.waiting:
            if settle(turns.waiting.popleft(), None):
                return
        turns.taken -= 1
        if not turns.taken:
            del table[key]
