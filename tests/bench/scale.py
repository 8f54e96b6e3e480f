"""`make bench-scale`: the scan's speed and memory, a million-line list, the report, start-up."""

import argparse
import json
import random
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from rig import HERE, rig


def start_scan(bench, domains):
    ranked = enumerate(random.Random(1).sample(range(domains), domains), 1)  # in no sorted order
    listed = bench.write("domains.csv", (f"{rank},h{n}.bench.test" for rank, n in ranked))
    run, env = bench.new_run(), {"CARDPROBE_CONNECT_TO": f"127.0.0.1:{bench.port}"}
    return run, bench.start_crawl("cards", run, "-a", f"domains={listed}", env=env)


def scan(bench, args):
    for domains in args.domains:
        run, started = start_scan(bench, domains)
        timed = started.finish()
        with (run / "cards.jsonl").open() as lines:
            found = [json.loads(line)["found"] for line in lines]
        assert timed.code == 0 and None not in found and any(found), timed.out
        disk = sum(path.stat().st_size for path in run.rglob("*")) / domains
        print(
            f"cards, {domains:,} domains: {domains / timed.wall:.0f} a second,"
            f" {timed.rss_mb:.0f} MB, {disk:.0f} bytes of disk each",
            flush=True,
        )


def has_result(run):
    with suppress(sqlite3.Error):
        address = f"file:{run}/journal.sqlite?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as db:
            return bool(db.execute("SELECT 1 FROM scanned LIMIT 1").fetchone())
    return False


def million(bench, _):
    run, started = start_scan(bench, 1_000_000)
    while not has_result(run):
        assert time.perf_counter() - started.began < 300
        time.sleep(0.1)
    first = time.perf_counter() - started.began
    time.sleep(30)
    started.process.send_signal(signal.SIGINT)
    timed = started.finish()
    assert timed.code == 3 and "interrupted" in timed.out, timed.out
    print(f"1,000,000 listed: first result after {first:.1f} s, {timed.rss_mb:.0f} MB", flush=True)


def results(bench, args):
    for cards in args.cards:
        run, saved = bench.new_run(), bench.cards(bench.urls(cards))
        for spider in "initialize", "status":
            timed = bench.start_crawl(spider, run, "-a", f"cards={saved}").finish()
            assert timed.code == 0, timed.out
        verify, report = bench.cardprobe("verify", run), bench.cardprobe("report", run)
        assert verify.code == report.code == 0, verify.out + report.out
        print(
            f"{cards:,} cards: status {cards / timed.wall:.0f} a second,"
            f" verify {verify.wall:.1f} s, report {report.wall:.1f} s,"
            f" page {(run / 'report.html').stat().st_size / 1e6:.1f} MB",
            flush=True,
        )


def startup(bench, _):
    card = Path(HERE, "../../fixtures/cards/plain-json.example.json")
    for command in ["--help"], ["lint", card]:
        runs = [bench.cardprobe(*command) for _ in range(11)]
        assert all(run.code == 0 for run in runs), runs[0].out
        print(f"cardprobe {command[0]}: {median(run.wall for run in runs):.2f} s", flush=True)


PARTS = {part.__name__: part for part in (startup, million, scan, results)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domains", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--cards", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    with rig(max(args.cards) if "results" in args.only else 1) as bench:
        for name in args.only:
            PARTS[name](bench, args)


if __name__ == "__main__":
    main()
