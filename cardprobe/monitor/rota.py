"""Which of the overdue endpoints to start on now."""

import math
from collections import Counter
from collections.abc import Iterable

_MOST_OF_ONE_HOST = 8
_FEWEST_AT_A_TIME = 20
_CATCHING_UP = 2


class Rota:
    def __init__(self) -> None:
        self._under_way: dict[int, str] = {}

    def begin(self, endpoint: int, host: str) -> None:
        self._under_way[endpoint] = host

    def end(self, endpoint: int) -> None:
        del self._under_way[endpoint]

    def next_up(self, due: Iterable[tuple[int, str]], usual: float) -> list[tuple[int, str]]:
        """A backlog is worked off at twice the usual rate, and no one host's can fill the queue."""
        most = max(_FEWEST_AT_A_TIME, math.ceil(usual * _CATCHING_UP))
        chosen: list[tuple[int, str]] = []
        queued = Counter(self._under_way.values())
        for endpoint, host in due:
            if len(chosen) == most:
                break
            if endpoint not in self._under_way and queued[host] < _MOST_OF_ONE_HOST:
                queued[host] += 1
                chosen.append((endpoint, host))
        return chosen
