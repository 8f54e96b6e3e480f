"""A harvest, stage by stage, and the small ones that other commands need. Every stage resumes."""

import json
import sqlite3
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from cardprobe.census.entry import OFF_REGISTRY
from cardprobe.census.sources.registry import listing_url
from cardprobe.config import Config
from cardprobe.errors import Exit, InputError
from cardprobe.launch import Launcher
from cardprobe.net.flow import INTERRUPTED
from cardprobe.spiders.citations import CitationsSpider
from cardprobe.spiders.facts import FactsSpider
from cardprobe.spiders.harvesting import Errand, HarvestSpider, exit_code_of
from cardprobe.spiders.registry import RegistrySpider
from cardprobe.spiders.remotes import RemotesSpider, targets_of
from cardprobe.store.census import listing
from cardprobe.store.census.brands import read_brands
from cardprobe.store.census.candidates import admit, read_candidates
from cardprobe.store.census.lists import open_lists
from cardprobe.store.census.ranking import rank
from cardprobe.store.census.records import count_servers
from cardprobe.store.census.wanted import (
    fresh_span,
    harvested_remotes,
    not_probed_lately,
    wanted_facts,
)
from cardprobe.store.ledger import Ledger, cannot_use, lock_ledger, using_ledger
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.terminal import warn
from cardprobe.text import printable

STAGES = ("registry", "facts", "probes")


@dataclass(frozen=True)
class Plan:
    stages: Collection[str] = STAGES
    cite: Sequence[str] = ()
    cards: Path | None = None
    refresh: bool = False
    as_json: bool = False


@dataclass
class Fetched:
    missing: set[str] = field(default_factory=set)
    """Names that the registry says it does not have, or that no entry could have."""
    failure: str | None = None
    """Why the registry could not be asked, or its entry not be read."""


async def run_harvest(launcher: Launcher, config: Config, plan: Plan) -> Exit:
    assert config.db is not None
    for unknown in set(plan.stages) - set(STAGES):
        raise InputError(f"--only takes registry, facts or probes, not {unknown!r}")
    brands = read_brands(config.brands_file)
    errand = Errand(
        refresh=plan.refresh,
        lists=open_lists(plan.cite),
        candidates=read_candidates(plan.cards) if plan.cards else (),
        only_candidates="probes" not in plan.stages,
    )
    report = errand.report
    with closing(Ledger(config.db)) as ledger, ExitStack() as held:
        held.callback(lock_ledger(config.db, "harvest").release)
        try:
            try:
                await _run_stages(launcher, config, plan, errand, ledger.db)
            finally:
                rank(ledger.db, brands)
            report.servers = count_servers(ledger.db)
        except STORAGE_ERRORS as error:
            report.fail(cannot_use(config.db, error))
    for line in [json.dumps(report.to_json())] if plan.as_json else map(printable, report.lines()):
        print(line, flush=True)
    return exit_code_of(report)


async def fetch_for(launcher: Launcher, config: Config, names: Sequence[str]) -> Fetched:
    """Gets what the ledger lacks for these servers, or has held for more than a day."""
    source, span = listing_url(config.registry_url), fresh_span(time.time())
    names = list(dict.fromkeys(map(printable, names)))
    with using_ledger(config.db) as ledger:
        db = ledger.db
        listed = (name for name in names if not name.startswith(OFF_REGISTRY))
        entries = Errand([n for n in listed if not listing.is_current(db, n, source, span)])
        if entries.names:
            await _crawl(launcher, config, RegistrySpider, entries)
        rest = Errand(present := [name for name in names if name not in entries.report.missing])
        if wanted_facts(db, present, time.time(), refresh=False):
            await _crawl(launcher, config, FactsSpider, rest)
        if not_probed_lately(db, harvested_remotes(db, present), time.time()):
            await _crawl(launcher, config, RemotesSpider, rest)
    for why in rest.report.failures:
        warn(why)
    return Fetched(entries.report.missing, "; ".join(entries.report.failures) or None)


async def sync_registry(launcher: Launcher, config: Config) -> str | None:
    """A pass over the listing, unless one was completed within a day. Gives why it failed."""
    assert config.db is not None
    oldest, newest = fresh_span(time.time())
    with using_ledger(config.db) as ledger:
        last = listing.stored_pass(ledger.db, listing.COMPLETED, listing_url(config.registry_url))
    if last and oldest <= last.began <= newest:
        return None
    try:
        lock = lock_ledger(config.db, "harvest")
    except InputError as busy:
        return str(busy)
    try:
        await _crawl(launcher, config, RegistrySpider, errand := Errand())
    finally:
        lock.release()
    return "; ".join(errand.report.failures) or None


async def _run_stages(
    launcher: Launcher, config: Config, plan: Plan, errand: Errand, db: sqlite3.Connection
) -> None:
    if "registry" in plan.stages:
        await _crawl(launcher, config, RegistrySpider, errand, "The registry")
    # The hosts are known only now, and the facts can take hours.
    if not launcher.interrupted:
        due = not_probed_lately(db, targets_of(db, errand), time.time())
        config.require_contact(target.host for target in due)
    if errand.lists:
        await _crawl(launcher, config, CitationsSpider, errand, "Citations")
    if "facts" in plan.stages:
        await _crawl(launcher, config, FactsSpider, errand, "Repositories, packages and advisories")
    if "probes" in plan.stages or plan.cards:
        await _crawl(launcher, config, RemotesSpider, errand, "Live probes")
    if plan.cards:
        errand.report.admitted = admit(db, errand.candidates, time.time())


async def _crawl(
    launcher: Launcher, config: Config, spider: type[HarvestSpider], errand: Errand, title: str = ""
) -> None:
    if launcher.interrupted:
        errand.report.fail(INTERRUPTED)
    else:
        await launcher.crawl(spider, title, config=config, errand=errand)
