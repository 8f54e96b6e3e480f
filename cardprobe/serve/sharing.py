"""Lets requests that come together share one costly reply."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Shared(Generic[T]):
    """Makes one result at a time, for all who were waiting when it was begun.

    It is no cache: nobody gets a result that was begun before they asked, so an opt-out holds.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._next: list[T] = []

    async def get(self, make: Callable[[], T]) -> T:
        ours = self._next
        async with self._turn:
            if not ours:
                self._next = []
                ours.append(await asyncio.to_thread(make))
            return ours[0]
