"""`make bench`: cardprobe's `initialize` against other clients, one verified handshake a host."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from statistics import median

from rig import HERE, rig, verdict_of

CONCURRENCY = "256"
PEERS = {
    "aiohttp": ["peer_aiohttp.py"],
    "urllib": ["peer_urllib.py", "shared"],
    "curl": ["peer_curl.py"],
    "sdk": ["peer_mcp_sdk.py", "shared"],
    "scrapy": ["peer_scrapy.py"],
}


def has_curl_8():
    curl = shutil.which(os.environ.get("CURL", "curl"))
    version = curl and subprocess.run([curl, "--version"], capture_output=True, text=True).stdout
    return bool(version) and int(version.split()[1].split(".")[0]) >= 8


def run_cardprobe(bench, urls):
    run = bench.new_run()
    arguments = "-a", f"cards={bench.cards(urls)}", "-s", f"CONCURRENT_REQUESTS={CONCURRENCY}"
    timed = bench.start_crawl("initialize", run, *arguments).finish()
    assert timed.code == 0 and verdict_of(run)["doors"] == len(urls), timed.out
    return timed


def run_peer(bench, name, urls):
    script, *variants = PEERS[name]
    command = sys.executable, HERE / script, bench.write("urls.txt", urls), *variants
    timed = bench.start(*command, env={"CONCURRENCY": CONCURRENCY}).finish()
    assert timed.code == 0, timed.out
    timed.answers = json.loads(timed.out.splitlines()[-1])["ok"]
    return timed


def race(bench, hosts, delay, peers, rounds):
    """In turns, forwards and backwards, so that each ratio compares runs close in time."""
    urls, times, busy = bench.urls(hosts, f"mcp/{delay}"), defaultdict(list), defaultdict(list)
    for number in range(rounds):
        for name in ["cardprobe", *peers][:: (-1) ** number]:
            before = bench.server_cpu()
            own = name == "cardprobe"
            times[name].append(run_cardprobe(bench, urls) if own else run_peer(bench, name, urls))
            busy[name].append((bench.server_cpu() - before) / times[name][-1].wall)
    for name, runs in times.items():
        ratios = [peer.wall / own.wall for peer, own in zip(runs, times["cardprobe"], strict=True)]
        ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        if missed := sum(hosts - getattr(run, "answers", hosts) for run in runs):
            ratio += f"; it missed {missed:,} answers"
        print(
            f"| {name} | {hosts:,} | {delay} | {hosts / median(r.wall for r in runs):.0f}"
            f" | {max(r.rss_mb for r in runs):.0f} | {median(busy[name]):.0%} | {ratio} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--delays", type=int, nargs="+", default=[0, 200], metavar="MS")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    peers = [name for name in args.peers if name != "curl" or has_curl_8()]
    if peers != args.peers:
        print("No curl 8 here, so it is left out. CURL names one.", file=sys.stderr)
    print("| Client | Hosts | Delay, ms | Hosts/s | Peak MB | Server busy | Speed-up |")
    with rig(args.hosts) as bench:
        for delay in args.delays:
            race(bench, args.hosts, delay, peers, args.rounds)


if __name__ == "__main__":
    main()
