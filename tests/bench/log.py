"""Measures the log: appending, checkpoints and proofs at a million entries, and a whole audit.

python tests/bench/log.py [--entries N] [--events N]
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.log import log_records
from cardprobe.engine.storage.log_format import leaf
from cardprobe.engine.storage.log_tree import StoredTree

# waybackpy installs a package called `tests`, which would hide this folder.
sys.modules["tests"] = types.ModuleType("tests")
sys.modules["tests"].__path__ = [str(Path(__file__).parents[1])]
from tests.serve.ledgers import DOWN, HOUR, Filling, healthy, serving, site_for  # noqa: E402


def size_of(db):
    return db.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()[0]


def measure_audit(filling, web, events):
    """Every event is a change of state, with its exchanges."""
    filling.see("a", healthy(), 3 * HOUR)
    filling.see("a", DOWN, 2 * HOUR, HOUR)
    for number in range(events - 1):
        filling.db.execute(
            "INSERT INTO events (endpoint, at, vantage, kind, owed, details, exchanges) SELECT"
            " endpoint, ?, vantage, kind, 0, details, exchanges FROM events WHERE seq = 1",
            (number,),
        )
    before, began = size_of(filling.db), time.process_time()
    with transaction(filling.db):
        log_records(filling.db, 1)
    each = (time.process_time() - began) / events * 1000
    print(
        f"logging an event: {each:.2f} ms of CPU, {(size_of(filling.db) - before) // events} bytes"
    )
    began, state = time.process_time(), filling.path.with_name("state.json")
    command = [sys.executable, "-m", "cardprobe", "audit", web.address, "--state", state]
    subprocess.run(command, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"auditing {events:,} events: {used.ru_utime + used.ru_stime:.1f} s of CPU and"
        f" {used.ru_maxrss >> 10} MB, and {time.process_time() - began:.1f} s of CPU in serve"
    )


def measure_proofs(filling, web, size):
    tree, text = StoredTree(filling.db), leaf("event", "0" * 16, {})
    with transaction(filling.db):
        tree.append_entries(text for _ in range(size - tree.get_size()))
    for route in "log", "log/inclusion?index={}&size={}", "log/consistency?first={}&second={}":
        times = []
        for _ in range(100):
            began = time.process_time()
            web.api(route.format(random.randrange(size), size))
            times.append(time.process_time() - began)
        median = statistics.median(times) * 1000
        print(f"{route.partition('?')[0]} at {size:,}: {median:.1f} ms of CPU, with the client's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--events", type=int, default=20_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        filling = Filling(Path(folder, "ledger.sqlite"))
        with serving(site_for(filling.path)) as web:
            measure_audit(filling, web, given.events)
            measure_proofs(filling, web, given.entries)
