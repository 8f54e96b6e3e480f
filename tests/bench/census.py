"""Times search, lookup and preflight in the real `cardprobe serve`, on a census of full size."""

import argparse
import os
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from census_ledger import GIANTS, build
from pages import fetch, serving

GOAL_MS = 50
QUERIES = (
    *("stripe", "github", "weather data", "nowhere", "mcp", "server", "mcp server", "a"),
    *("con", "pro", "for", "con pro ser com", "bulkhost", "bulkhost.ai", "wrapperfarm search"),
)
DEEP = (("mcp", 0.5), ("mcp", 0.9), ("con", 0.5), ("bulkhost", 0.1))
"""A query, and how far into the census its page lies."""


def searches(servers):
    asked = [{"q": query} for query in QUERIES]
    asked += [{"q": query, "page": int(servers * share / 20) + 1} for query, share in DEEP]
    for path in "/api/v1/search", "/search":
        yield from (f"{path}?{urlencode(each)}" for each in asked)
    yield "/api/v1/search?q=mcp&per_page=50"


def lookups(name):
    yield from (f"/api/v1/servers/{name}", f"/servers/{name}", f"/api/v1/preflight/{name}")


def cpu_ms(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def measure(server, port, path, repeats, status=200):
    """Prints a row, and gives the median."""
    first, before = fetch(port, path, status)[0], cpu_ms(server)
    times = [fetch(port, path, status)[0] for _ in range(repeats)]
    figures = first, statistics.median(times), max(times), (cpu_ms(server) - before) / repeats
    print(f"| `{path}` | " + " | ".join(f"{each:,.0f}" for each in figures) + " |")
    return figures[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="build the ledger here, or use it if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cardprobe-bench-") as folder:
        ledger = options.keep or Path(folder, "ledger.sqlite")
        if not ledger.exists():
            build(ledger, options.servers)
        with closing(sqlite3.connect(ledger)) as db:
            names = [name for (name,) in db.execute("SELECT name FROM servers")]
        name = next(name for name in names if name.startswith(next(iter(GIANTS))))
        print(f"{len(names):,} servers in {ledger.stat().st_size / 1e6:,.0f} MB\n")
        print("| Path | First, ms | Median | Slowest | Server's CPU |\n|---|--:|--:|--:|--:|")
        with serving(ledger) as (server, port):
            medians = {p: measure(server, port, p, options.repeats) for p in searches(len(names))}
            for path in lookups(name):
                measure(server, port, path, options.repeats)
            for typed in name[:-1] + "X", "io.github.nobody/weather-mcp-server":
                measure(server, port, f"/api/v1/servers/{typed}", options.repeats, 404)
    slow = [path for path, median in medians.items() if median > GOAL_MS]
    print(f"\nSearches with a median over {GOAL_MS} ms: {', '.join(slow) or 'none'}")
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main())
