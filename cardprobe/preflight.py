"""`cardprobe preflight` from end to end: fetch what the ledger lacks, then decide."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cardprobe.census.clients import Configured
from cardprobe.census.decision import PASS, decide, undecided
from cardprobe.census.facts import Dossier
from cardprobe.census.policies import Policy
from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.harvest import Fetched, fetch_for, sync_registry
from cardprobe.jsontext import Json
from cardprobe.launch import Launcher
from cardprobe.store.census.brands import read_brands
from cardprobe.store.census.dossiers import Dossiers
from cardprobe.store.census.lookup import claimants, no_such_server
from cardprobe.store.census.ranking import rank_some
from cardprobe.store.database import transaction
from cardprobe.store.ledger import using_ledger
from cardprobe.store.optouts import read_optout_file
from cardprobe.terminal import warn

_NAMES_SHOWN = 5


class Preflight:
    def __init__(self, config: Config, policy: Policy, launcher: Launcher | None) -> None:
        """With no launcher, nothing is fetched."""
        self._config, self._policy, self._launcher = config, policy, launcher
        self._brands = read_brands(config.brands_file)

    async def of_name(self, name: str) -> list[Json]:
        fetched = await self._fetch([name])
        with self._dossiers() as dossiers:
            if dossiers.named(name) is None and not fetched.failure:
                raise InputError(no_such_server(dossiers.db, name))
            return [self._decide(dossiers, name, fetched)]

    async def of_configuration(self, servers: Sequence[Configured]) -> list[Json]:
        """The registry can't be asked by URL or package, so its listing is searched here."""
        failure = None
        if self._launcher and any(server.remote or server.package for server in servers):
            failure = await sync_registry(self._launcher, self._config)
        with self._dossiers() as dossiers:
            matches = [claimants(dossiers.db, server) for server in servers]
        fetched = await self._fetch(sorted({names[0] for names in matches if len(names) == 1}))
        lines = []
        with self._dossiers() as dossiers:
            for server, names in zip(servers, matches, strict=True):
                if len(names) == 1:
                    line = self._decide(dossiers, names[0], fetched)
                    if failure and line["decision"] == PASS:  # another entry may claim it too
                        line = self._undecided(names[0], _why_unmatched(server, [], failure))
                    _warn_of_a_pin(server, dossiers.named(names[0]))
                else:
                    line = self._undecided(None, _why_unmatched(server, names, failure))
                by = line["name"] and ("url" if server.remote else "package")
                lines.append(line | {"config_key": server.key, "matched_by": by})
        return lines

    async def _fetch(self, names: Sequence[str]) -> Fetched:
        if self._launcher is None or not names:
            return Fetched()
        fetched = await fetch_for(self._launcher, self._config, names)
        if fetched.failure:
            warn(f"the registry's word could not be renewed: {fetched.failure}")
        return fetched

    @contextmanager
    def _dossiers(self) -> Iterator[Dossiers]:
        opted_out = read_optout_file(self._config.optout_file)
        with using_ledger(self._config.db, must_exist=self._launcher is None) as ledger:
            rank_some(ledger.db, self._brands)
            with transaction(ledger.db):
                yield Dossiers(ledger.db, self._brands, opted_out)

    def _decide(self, dossiers: Dossiers, name: str, fetched: Fetched) -> Json:
        dossier = dossiers.named(name)
        if dossier is None:
            return self._undecided(name, f"its entry could not be had: {fetched.failure}")
        return decide(dossier, self._policy, time.time(), str(uuid.uuid4()))

    def _undecided(self, name: str | None, why: str) -> Json:
        return undecided(name, why, self._policy, time.time(), str(uuid.uuid4()))


def _warn_of_a_pin(server: Configured, dossier: Dossier | None) -> None:
    if (package := server.package) and package.version not in (None, "latest") and dossier:
        judged = {each.version for each in dossier.entry.packages if each.key == package.key}
        if package.version not in judged:
            warn(f"{server.key} pins another version than the entry's, which is the one judged")


def _why_unmatched(server: Configured, names: list[str], failure: str | None) -> str:
    what = "URL" if server.remote else "package"
    if names:
        return f"{len(names)} entries claim its {what}: {', '.join(names[:_NAMES_SHOWN])}"
    if not (server.remote or server.package):
        return server.why_not
    if failure:
        return f"the registry could not be read whole: {failure}"
    return f"no registry entry offers its {what}"
