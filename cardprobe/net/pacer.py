"""One conversation at a time with a host, with a pause between them."""

import asyncio
from collections import deque

from cardprobe.net.flow import Flow, new_future, settle


class Pacer:
    def __init__(self, flow: Flow, delay: float) -> None:
        self._flow = flow
        self._delay = delay
        # A host is here only while it is in use or resting, so memory follows the rate.
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    async def acquire(self, host: str) -> None:
        if host not in self._queues:
            self._queues[host] = deque()
            return
        self._queues[host].append(turn := new_future())
        await self._flow.park(turn)

    def release(self, host: str, *, contacted: bool) -> None:
        if contacted and self._delay:
            asyncio.get_running_loop().call_later(self._delay, self._pass_on, host)
        else:
            self._pass_on(host)

    def _pass_on(self, host: str) -> None:
        queue = self._queues[host]
        while queue:
            if settle(queue.popleft(), None):
                return
        del self._queues[host]
