"""`watch --add` and `watch --drop`."""

from pathlib import Path

from cardprobe.core.text import count
from cardprobe.engine.config import Config
from cardprobe.engine.terminal import say


def edit_the_list(
    config: Config, file: Path | None, tier: str | None, *, harvested: bool, drop: bool
) -> None:
    from cardprobe.engine.storage.ledger import using_ledger
    from cardprobe.monitor.schedule import parse_tier
    from cardprobe.monitor.store.sources import read_endpoints
    from cardprobe.monitor.store.watchlist import Watchlist

    minutes, endpoints = parse_tier(tier), read_endpoints(file, config.db, harvested=harvested)
    with using_ledger(config.db, must_exist=drop) as ledger:
        watchlist = Watchlist(ledger.db)
        changed = watchlist.drop(endpoints) if drop else watchlist.add(endpoints, minutes)
        done = f"{'Dropped' if drop else 'Added'} {count(changed, 'endpoint')}"
        say(f"{done}; {watchlist.count():,} on the list.")
