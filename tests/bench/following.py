"""The processor time that following a registry of 30,000 entries takes from `watch`'s loop."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

from cardprobe.census.entry import ServerEntry
from cardprobe.census.store.departures import announce, departures, end_harvest, mark
from cardprobe.census.store.listing import held
from cardprobe.census.store.records import put_entry
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.monitor.store.crowding import crowded_hosts, crowding_of
from cardprobe.monitor.store.following import Follower, take_unreported

ENTRIES, ON_ONE_HOST, MOVED = 30_000, 2000, 600


def timed(what, work):
    began = time.process_time()
    work()
    print(f"| {what} | {(time.process_time() - began) * 1000:.2f} |")


def publish(db, numbers, path):
    with transaction(db):
        for n in numbers:
            url = f"https://{'big' if n < ON_ONE_HOST else f'h{n}'}.example/{path}/{n}"
            entry = ServerEntry(f"test.bench/s{n}", remotes=(url,))
            mark(db, left := departures(held(db, entry.name), entry))
            put_entry(db, entry, "https://registry.test/", "2026-01-01T00:00:00Z")
            announce(db, left, time.time(), ())


def main():
    with tempfile.TemporaryDirectory() as folder, closing(Ledger(Path(folder, "db"))) as ledger:
        db, follower = ledger.db, Follower(ledger.db, None)
        print("| Step | ms |")
        publish(db, range(ENTRIES), "mcp")
        timed("The first look at the first harvest", follower.step)
        timed("Each further 250 remotes", follower.step)
        while not follower.step():
            pass
        publish(db, range(0, ENTRIES, ENTRIES // MOVED), "v2")
        timed("Retiring, in `harvest`", lambda: end_harvest(db, time.time(), whole=True))
        timed("The first look at a later harvest", follower.step)
        timed("250 events", lambda: take_unreported(db, (), for_webhook=True))
        while not follower.step():
            pass
        timed("Finding the crowded hosts", lambda: crowded_hosts(db, 1))
        timed("One crowded host, for a page", lambda: crowding_of(db, "big.example", 1))
        timed("A second with no harvest", follower.step)


if __name__ == "__main__":
    main()
