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
    from cardprobe.monitor.store.editing import add_to_list, drop_from_list, warn_of_crowding
    from cardprobe.monitor.store.sources import read_endpoints, require_harvest
    from cardprobe.monitor.store.watchlist import Watchlist

    minutes, endpoints = parse_tier(tier), read_endpoints(file) if file else {}
    if harvested:
        require_harvest(config.db)
    with using_ledger(config.db, must_exist=drop) as ledger:
        if drop:
            changed, hosts = drop_from_list(ledger.db, endpoints, harvested=harvested), set[str]()
        else:
            changed, hosts = add_to_list(
                ledger.db, endpoints, minutes, harvested=harvested, dropped_too=True
            )
        done = f"{'Dropped' if drop else 'Added'} {count(changed, 'endpoint')}"
        say(f"{done}; {Watchlist(ledger.db).count():,} on the list.")
        warn_of_crowding(ledger.db, hosts, config.host_delay)
