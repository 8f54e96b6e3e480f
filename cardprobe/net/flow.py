"""Flow control: how much work is let in, and how all of it is stopped.

A job is one unit of a spider's work, from `admit` to `finish`. It holds one of the slots except
while it is parked, so a job that waits for a busy host never holds up other hosts. Every wait
goes through this class, so that `halt` can end them all.
"""

import asyncio
import time
from collections import deque
from typing import Any, TypeVar

T = TypeVar("T")

MAX_PARKED = 2000
INTERRUPTED = "the run was interrupted"
STOPPED = "the crawl was stopped"
BY_THE_OPERATOR = (INTERRUPTED, STOPPED)

_LONGEST_SLEEP = 5.0


class Halted(Exception):
    """The run is stopping. What was not finished stays in the journal for the next one."""


class Flow:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.jobs = 0
        self.active = 0
        self.halted: str | None = None
        self._waits: set[asyncio.Future[Any]] = set()
        self._returning: deque[asyncio.Future[None]] = deque()
        self._entering: asyncio.Future[None] | None = None
        self._emptied: asyncio.Future[None] | None = None

    async def admit(self) -> None:
        """Wait until there is room for one more job. Only a spider's start calls this."""
        self._entering = entering = new_future()
        self._hand_out_slots()
        await self.wait(entering)

    def finish(self) -> None:
        self.jobs -= 1
        self.active -= 1
        self._hand_out_slots()
        if self.jobs == 0 and self._emptied:
            settle(self._emptied, None)

    def resize(self, slots: int) -> None:
        """Jobs under way keep their slots."""
        self.slots = slots
        self._hand_out_slots()

    async def drained(self) -> None:
        self._emptied = new_future()
        if self.jobs == 0:
            self._emptied.set_result(None)
        await self.wait(self._emptied)

    async def park(self, until: asyncio.Future[T]) -> T:
        """Wait without a slot, and take one again ahead of any new job."""
        if until.done():
            return until.result()
        self.active -= 1
        self._hand_out_slots()
        result = await self.wait(until)
        self._returning.append(slot := new_future())
        self._hand_out_slots()
        await self.wait(slot)
        return result

    async def sleep(self, seconds: float, *, parked: bool = False) -> None:
        alarm = new_future()
        timer = asyncio.get_running_loop().call_later(seconds, settle, alarm, None)
        try:
            await (self.park if parked else self.wait)(alarm)
        finally:
            timer.cancel()

    async def sleep_until(self, moment: float) -> None:
        """By the wall clock, read again often, since timers stand still while a laptop sleeps."""
        while (left := moment - time.time()) > 0:
            await self.sleep(min(left, _LONGEST_SLEEP))

    async def wait(self, future: asyncio.Future[T]) -> T:
        if self.halted:
            future.cancel()
            raise Halted
        self._waits.add(future)
        try:
            return await future
        finally:
            self._waits.discard(future)

    def halt(self, why: str) -> None:
        self.halted = self.halted or why
        for future in self._waits:
            if not future.done():
                future.set_exception(Halted())

    def _hand_out_slots(self) -> None:
        while self.active < self.slots and self._returning:
            self.active += settle(self._returning.popleft(), None)
        has_room = self.active < self.slots and self.jobs < self.slots + MAX_PARKED
        if has_room and self._entering and settle(self._entering, None):
            self.jobs += 1
            self.active += 1


def new_future() -> asyncio.Future[Any]:
    return asyncio.get_running_loop().create_future()


def settle(future: asyncio.Future[T], result: T) -> bool:
    """Give a waiter its result, unless it has been halted or cancelled."""
    if future.done():
        return False
    future.set_result(result)
    return True
