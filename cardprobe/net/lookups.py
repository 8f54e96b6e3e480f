"""A look-up that many requests need: made once, shared while it runs, kept for a while."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from cardprobe.net.flow import new_future, settle
from cardprobe.net.network import Network
from cardprobe.net.visit import Visit

T = TypeVar("T")

_KEPT = 4096


class SharedLookups(Generic[T]):
    def __init__(self, network: Network, most_kept: int | None = None) -> None:
        """Dropping an entry early only costs a second look-up."""
        self._most_kept = most_kept
        self._network = network
        self._kept: OrderedDict[str, tuple[T, float]] = OrderedDict()
        self._waiting: dict[str, list[asyncio.Future[T]]] = {}

    async def get(
        self, key: str, visit: Visit, look: Callable[[], Awaitable[tuple[T, float]]]
    ) -> T:
        """`look` gives the value, and the seconds for which it holds."""
        if (kept := self._kept.get(key)) and time.monotonic() < kept[1]:
            self._kept.move_to_end(key)
            return kept[0]
        if key in self._waiting:
            self._network.pacer.end(visit)  # the look-up may need the host that this one holds
            self._waiting[key].append(shared := new_future())
            value: T = await self._network.flow.park(shared)
            return value
        self._waiting[key] = []
        try:
            value, seconds = await look()
        finally:
            waiting = self._waiting.pop(key)  # an error halts the flow, which wakes them
        self._kept[key] = value, time.monotonic() + seconds
        if len(self._kept) > (self._most_kept or max(_KEPT, self._network.hosts_to_remember)):
            self._kept.popitem(last=False)
        for shared in waiting:
            settle(shared, value)
        return value
