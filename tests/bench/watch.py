"""`make bench-watch`: one `cardprobe watch` keeps many endpoints on the 30-minute tier."""

import argparse
import re
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from rig import rig

INTERVAL = 1800
# The first gap is short or long by design: it moves an endpoint to its own slot.
GAPS = """
SELECT gap FROM (
    SELECT (at - lag(at) OVER later) / 1000.0 AS gap, row_number() OVER later AS number
    FROM observations WINDOW later AS (PARTITION BY endpoint ORDER BY at)
) WHERE number > 2 ORDER BY gap
"""


def memory_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoints", type=int, default=20_000)
    parser.add_argument("--minutes", type=int, default=90)
    args = parser.parse_args()
    with rig(args.endpoints) as bench:
        urls = bench.write("urls.txt", bench.urls(args.endpoints, "mcp/200", named=True))
        started = bench.start(sys.executable, "-m", "cardprobe", "watch", urls)
        time.sleep(30)
        with closing(sqlite3.connect(bench.env["CARDPROBE_DB"], isolation_level=None)) as db:
            print("| Minute | Probes | Endpoints over 10 s late | MB |")
            for minute in range(5, args.minutes + 1, 5):
                time.sleep(started.began + minute * 60 - time.perf_counter())
                query = "SELECT count(*) FROM endpoints WHERE due < ?"
                (late,) = db.execute(query, (time.time() - 10,)).fetchone()
                (probes,) = db.execute("SELECT count(*) FROM observations").fetchone()
                size = memory_mb(started.process)
                print(f"| {minute} | {probes:,} | {late:,} | {size:.0f} |", flush=True)
            started.process.send_signal(signal.SIGINT)
            timed = started.finish()
            assert timed.code == 0, timed.out
            (wrong,) = db.execute("SELECT count(*) FROM observations WHERE up IS NOT 1").fetchone()
            print(f"{timed.cpu / timed.wall:.0%} of a core; {wrong} probes did not read as up")
            if gaps := [gap for (gap,) in db.execute(GAPS)]:
                print(f"{len(gaps):,} gaps, from {gaps[0]:.0f} to {gaps[-1]:.0f} s of {INTERVAL}")


if __name__ == "__main__":
    main()
