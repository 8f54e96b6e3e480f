"""Times every kind of page of the real `cardprobe serve`, and gives the ledger's cost on disk."""

import argparse
import http.client
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from pages_ledger import DAYS, build

from cardprobe.serve.directory.listings import SORTS

GOAL_MS = 200
GROWING = ("days", "events", "log", "log_openings")
AT_ONCE = 8


def show_disk(db, path):
    def number(table):
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    endpoints = number("endpoints")
    sizes = db.execute(
        "SELECT tbl_name, sum(pgsize) FROM dbstat('main', 1) JOIN sqlite_master USING (name)"
        " GROUP BY tbl_name ORDER BY 2 DESC"
    ).fetchall()
    size = path.stat().st_size
    print(f"{endpoints:,} endpoints and {DAYS} days: {size / 1e6:,.0f} MB\n")
    print("| Table | Rows | Bytes an endpoint, first month | Each later month |\n|---|--:|--:|--:|")
    for table, used in sizes:
        if used >= endpoints * 10:
            later = used / endpoints if table in GROWING else 0
            print(f"| {table} | {number(table):,} | {used / endpoints:,.0f} | {later:,.0f} |")
    later = sum(used for table, used in sizes if table in GROWING)
    print(f"| The file | | {size / endpoints:,.0f} | {later / endpoints:,.0f} |\n")


def paths(db):
    """The endpoint is the one with the most events."""
    key, seq = db.execute(
        "SELECT public_id, max(seq) FROM events JOIN endpoints ON id = endpoint"
        " GROUP BY endpoint ORDER BY count(*) DESC"
    ).fetchone()
    last_page = max(1, db.execute("SELECT count(*) FROM endpoints").fetchone()[0] // 50)
    searches = ["q=site42", "q=server", "q=nowhere", "q=%C3%A4", "status=down", "tier=30"]
    searches += ["revision=2025-11-25", "vantage=local", f"page={last_page}", "per_page=200"]
    searches += [f"sort={sort}" for sort in SORTS]
    searches += [f"sort={sort}&page={last_page}" for sort in ("latency", "uptime")]
    yield from ("/", *(f"/?{search}" for search in searches))
    yield from (f"/endpoints/{key}", f"/badge/{key}.svg", f"/dispute?endpoint={key}")
    yield from ("/feed.atom", f"/feed.atom?endpoint={key}", "/events.jsonl", "/probe.txt")
    yield from ("/openapi.json", "/api/v1/endpoints", "/api/v1/endpoints?per_page=200")
    for part in "", "/observations", "/days", "/events", "/corrections":
        yield f"/api/v1/endpoints/{key}{part}"
    yield from ("/api/v1/events", f"/api/v1/events/{seq}/exchanges")
    yield from ("/metrics?endpoints=0", "/healthz")


def fetch(port, path, status=200):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        began = time.perf_counter()
        connection.request("GET", path)
        reply = connection.getresponse()
        size = len(reply.read())
        assert reply.status == status, (path, reply.status)
        return (time.perf_counter() - began) * 1000, size


@contextmanager
def serving(ledger, *options):
    """Gives the process and its port."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("CARDPROBE_")}
    command = [sys.executable, "-m", "cardprobe", "serve", "--port", "0", "--db", ledger, *options]
    env["CARDPROBE_CONTACT"] = "bench@bench.test"
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = (re.search(r"http://127.0.0.1:(\d+)", line) for line in server.stderr)
            yield server, int(next(filter(None, said))[1])
        finally:
            server.terminate()


def time_pages(ledger, wanted, repeats):
    """Gives the paths that miss the goal."""
    slow = []
    with serving(ledger) as (_, port):
        print("| Path | First, ms | Median | Slowest | kB |\n|---|--:|--:|--:|--:|")
        for path in wanted:
            first, size = fetch(port, path)
            times = [fetch(port, path)[0] for _ in range(repeats)]
            figures = first, statistics.median(times), max(times), size / 1000
            print(f"| `{path}` | " + " | ".join(f"{each:,.0f}" for each in figures) + " |")
            if statistics.median(times) > GOAL_MS:
                slow.append(path)
    return slow


def cpu_ms(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000


@contextmanager
def writing(ledger):
    """Commits to 20 endpoints a second, as `watch` does when it catches up."""
    stop = threading.Event()

    def write():
        with closing(sqlite3.connect(ledger, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            for (number,) in db.execute("SELECT id FROM endpoints ORDER BY random()").fetchall():
                db.execute("UPDATE endpoints SET due = due + 0.001 WHERE id = ?", (number,))
                if stop.wait(0.05):
                    break

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            stop.set()
    writer.result()


def time_metrics(ledger, repeats):
    """Scrapes a fresh server while the ledger is written to. Gives what misses the goal."""
    with serving(ledger) as (server, port), writing(ledger), ThreadPoolExecutor(AT_ONCE) as pool:

        def scrape(clients):
            cpu, began = cpu_ms(server), time.perf_counter()
            list(pool.map(lambda _: fetch(port, "/metrics"), range(clients)))
            return (time.perf_counter() - began) * 1000, cpu_ms(server) - cpu

        def row(name, clients, times):
            ms, cpu = map(statistics.median, zip(*map(scrape, [clients] * times), strict=True))
            print(f"| {name} | {ms:,.0f} | {cpu:,.0f} | {peak_mb(server):,.0f} |")
            return [f"/metrics ({name})"] * (clients == 1 and ms > GOAL_MS)

        print("\n| `/metrics` | ms | The server's CPU, ms | Its peak MB |\n|---|--:|--:|--:|")
        slow = row("first", 1, 1) + row("later", 1, repeats)
        return slow + row(f"{AT_ONCE} at once", AT_ONCE, repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoints", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--keep", type=Path, help="build the ledger here, or use it if it exists")
    parser.add_argument("--metrics", action="store_true", help="time only /metrics")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cardprobe-bench-") as folder:
        ledger = options.keep or Path(folder, "ledger.sqlite")
        if not ledger.exists():
            build(ledger, options.endpoints)
        slow = []
        if not options.metrics:
            with closing(sqlite3.connect(ledger)) as db:
                show_disk(db, ledger)
                wanted = list(paths(db))
            slow = time_pages(ledger, wanted, options.repeats)
        slow += time_metrics(ledger, options.repeats)
    print(f"\nPages with a median over {GOAL_MS} ms: {', '.join(slow) or 'none'}")
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main())
