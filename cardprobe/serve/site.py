"""What every route needs: the settings, and a snapshot of the ledger."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

from cardprobe.census.policies import DEFAULT_POLICY, POLICIES, Policy
from cardprobe.census.store.brands import read_brands
from cardprobe.census.store.server_facts import ServerFactsReader
from cardprobe.core.errors import InputError
from cardprobe.core.guard import is_loopback
from cardprobe.core.urls import parse_url
from cardprobe.engine.config import Config
from cardprobe.engine.storage.optouts import OptOutFile
from cardprobe.engine.terminal import warn
from cardprobe.serve.directory.snapshot import Snapshot, snapshot
from cardprobe.serve.registry.offers import Offers
from cardprobe.serve.sharing import Shared


@dataclass
class Site:
    config: Config
    base_url: str | None = None
    """The public address, with no final slash."""
    simulated: bool = False
    clock: Callable[[], float] = time.time
    bound_to: tuple[str, ...] = ("127.0.0.1",)
    """The address that it listens on, then the name that was given for it."""
    policy: Policy | None = None
    """That of `--policy`."""
    waiting: bool = False
    """True while `--wait` waits for the ledger to be made."""
    offers: Offers | None = field(init=False)
    """What passes it. None if there is no such policy, and so no registry."""
    scrapes: dict[bool, Shared[bytes]] = field(init=False)
    """Those of `/metrics`, with and without the endpoints."""
    _optouts: OptOutFile = field(init=False)

    def __post_init__(self) -> None:
        read_brands(self.config.brands_file)  # a bad file is refused before any request
        self._optouts = OptOutFile(self.config.optout_file)
        self.scrapes = {True: Shared(), False: Shared()}
        self.offers = (
            Offers(self.policy, lambda: self.clock(), self.servers) if self.policy else None
        )

    @property
    def default_policy(self) -> Policy:
        return self.policy or POLICIES[DEFAULT_POLICY]

    @property
    def policies(self) -> dict[str, Policy]:
        return POLICIES | {self.default_policy.name: self.default_policy}

    @property
    def root(self) -> str:
        """What every link begins with, behind a proxy that serves this under a path."""
        return urlsplit(self.base_url or "").path

    @property
    def is_public(self) -> bool:
        """Whether it is offered beyond this machine. The demo has nothing to keep private."""
        host = parse_url(self.base_url).host if self.base_url else self.bound_to[0]
        return self.simulated or not is_loopback(host)

    def address(self, request: Request) -> str:
        """Returns the absolute address, for links in a feed or around a badge."""
        return self.base_url or str(request.base_url).rstrip("/")

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Opens a snapshot. Not a dependency, since a connection must stay in its thread."""
        assert self.config.db
        if self.waiting:
            raise HTTPException(503, "The ledger has not been made yet.")
        try:
            with snapshot(self.config.db, self._optouts.entries(), self.clock) as ledger:
                yield ledger
        except (InputError, OSError, sqlite3.Error, zlib.error) as error:
            warn(f"the ledger can't be read: {error}")  # the path is not for visitors
            raise HTTPException(503, "The ledger can't be read just now.") from None

    @contextmanager
    def servers(self) -> Iterator[tuple[ServerFactsReader, float]]:
        """Opens a snapshot of the census, and gives its time."""
        with self.reading() as ledger:
            yield ledger.servers(read_brands(self.config.brands_file)), ledger.now / 1000


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(site_of)]
