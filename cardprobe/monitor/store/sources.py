"""The endpoints to watch: those of a URL list, saved cards, a run folder or the harvest."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from cardprobe.core.errors import InputError
from cardprobe.core.text import count
from cardprobe.core.urls import Target, probeable
from cardprobe.engine.storage.ledger import using_ledger
from cardprobe.engine.storage.remotes import harvested_remotes
from cardprobe.engine.terminal import warn
from cardprobe.monitor.store.retirement import count_retired
from cardprobe.study.folder.card_sources import holds_cards, open_cards
from cardprobe.study.folder.endpoints import (
    DomainsByUrl,
    EndpointLog,
    endpoints_of_cards,
    endpoints_of_list,
)
from cardprobe.study.folder.journal import Journal
from cardprobe.study.folder.run import Run


def read_endpoints(path: Path) -> dict[Target, list[str]]:
    """Returns each endpoint with the domains whose cards name it."""
    endpoints: dict[Target, list[str]] = defaultdict(list)
    left_out = 0
    for url, domains in _named_in(path).items():
        if target := probeable(url):
            endpoints[target] += domains
        else:
            left_out += 1
    if not endpoints:
        raise InputError(f"{path} names no endpoint that can be probed")
    if left_out:
        warn(f"left out: {count(left_out, 'URL')} with a template or a fault")
    return endpoints


def require_harvest(ledger_path: Path | None) -> None:
    """Refuses a ledger that has no remotes, unless that is because all were retired."""
    if ledger_path and ledger_path.exists():
        with using_ledger(ledger_path) as ledger:
            if count_retired(ledger.db) or harvested_remotes(ledger.db):
                return
    raise InputError(f"{ledger_path} has no harvested remotes; run `cardprobe harvest` first")


def _named_in(path: Path) -> DomainsByUrl:
    if not holds_cards(path):
        return endpoints_of_list(path)
    if Run.exists(path):
        with closing(Journal(path)) as journal:
            if (log := EndpointLog(journal)).is_planned:
                return {line["url"]: line["domains"] for line in log.lines()}
    source = open_cards(path)
    endpoints = endpoints_of_cards(source.cards)
    source.problems.sum_up()
    return endpoints
