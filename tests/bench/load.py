"""`make bench-load`: load must never turn a live server into a dead one. Exits 1 if it does."""

import argparse
import random
import resource
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager

from rig import CORES, LIFETIME, replies_of, rig, verdict_of


def study(bench, urls, run=None, **options):
    run = run or bench.new_run()
    return run, bench.start_crawl("initialize", run, "-a", f"cards={bench.cards(urls)}", **options)


def judge(name, bench, run, started, healthy, note=""):
    timed = started.finish()
    assert timed.code == 0, timed.out
    replies = [line for line in replies_of(run) if "/hang" not in line["url"]]
    replies = [line for line in replies if line["status"] != 503]  # /late's scripted failure
    false = sum(line["class"] == "NOTHING" for line in replies)
    doubled = sum(times > 1 for times in Counter(line["url"] for line in replies).values())
    verdict, verified = verdict_of(run), bench.cardprobe("verify", run).code == 0
    print(
        f"| {name} | {verdict['doors']:,} of {healthy:,} | {false} | {doubled}"
        f" | {verdict['conduct']['discounted']} | {timed.wall:.0f} | {note}",
        flush=True,
    )
    return verified and verdict["doors"] == healthy and not false and not doubled


def recorded(run):
    try:
        with closing(sqlite3.connect(f"file:{run}/journal.sqlite?mode=ro", uri=True)) as db:
            return db.execute("SELECT count(*) FROM asks").fetchone()[0]
    except sqlite3.Error:
        return 0


def wait_for(run, asks):
    deadline = time.monotonic() + 600
    while recorded(run) < asks:
        assert time.monotonic() < deadline
        time.sleep(0.2)


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@contextmanager
def busy_cores():
    spin = f"import time\nend = time.time() + {LIFETIME}\nwhile time.time() < end: pass"
    spinners = [
        subprocess.Popen(["taskset", "-c", str(core), sys.executable, "-c", spin]) for core in CORES
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()


def few_files(bench, hosts):
    started = study(bench, bench.urls(hosts), preexec_fn=limited(resource.RLIMIT_NOFILE, 256))
    return judge("`ulimit -n 256`", bench, *started, hosts)


def busy(bench, hosts):
    with busy_cores():
        return judge("Every core kept busy", bench, *study(bench, bench.urls(hosts)), hosts)


def slow_dns(bench, hosts):
    return judge("DNS takes 500 ms", bench, *study(bench, bench.urls(hosts, named=True)), hosts)


def hanging(bench, hosts):
    urls = bench.urls(hosts) + bench.urls(hosts // 5, "hang", first=hosts)
    random.Random(1).shuffle(urls)
    return judge("A fifth more hosts that hang", bench, *study(bench, urls), hosts)


def outage(bench, hosts):
    run, started = study(bench, bench.urls(hosts))
    wait_for(run, hosts // 2)
    bench.toggle_outage()
    time.sleep(5)
    bench.toggle_outage()
    right = judge("The uplink drops for 5 s", bench, run, started, hosts)
    return right and verdict_of(run)["conduct"]["discounted"] > 0


def outage_in_the_wait(bench, hosts):
    urls = bench.urls(hosts - hosts // 10) + bench.urls(hosts // 10, "late", hosts - hosts // 10)
    run, started = study(bench, urls, env={"CARDPROBE_RETRY_SECONDS": "30"})
    wait_for(run, hosts)
    bench.toggle_outage()
    time.sleep(35)
    waiting = recorded(run) == hosts
    bench.toggle_outage()
    return judge("The uplink is down as the wait ends", bench, run, started, hosts) and waiting


def full_disk(bench, hosts):
    run, started = study(bench, bench.urls(hosts))
    wait_for(run, hosts // 2)
    resource.prlimit(started.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    stopped, done = started.finish(), recorded(run)
    note = f"it stopped after {done:,} asks"
    right = judge(
        "No room to write, then resumed", bench, *study(bench, bench.urls(hosts), run), hosts, note
    )
    return right and stopped.code == 3 and "use the run folder" in stopped.out and 0 < done < hosts


def kills(bench, hosts):
    urls, run, chance, killed = bench.urls(hosts), bench.new_run(), random.Random(1), 0
    feed = ("-O", run / "feed.jsonl")
    command = ("initialize", run, "-a", f"cards={bench.cards(urls)}")
    for number in range(20):
        started = bench.start_crawl(*command)
        if number % 4:  # the others land in start-up, the seal or the self-check
            wait_for(run, recorded(run) + chance.randrange(1, hosts // 25))
        else:
            time.sleep(chance.uniform(0.3, 2))
        started.process.kill()
        killed += started.finish().code < 0
    note = f"{killed} landed; {recorded(run):,} asks were recorded by then"
    right = judge("Twenty `kill -9`", bench, run, bench.start_crawl(*command, *feed), hosts, note)
    feed_is_whole = (run / "feed.jsonl").read_text() == (run / "replies.jsonl").read_text()
    return right and feed_is_whole and killed == 20


SCENARIOS = {
    f.__name__: f
    for f in (few_files, busy, slow_dns, hanging, outage, outage_in_the_wait, full_disk, kills)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    args = parser.parse_args()
    print("| Load | Doors | False NOTHING | URLs recorded twice | Asks discounted | Seconds |")
    with rig(args.hosts * 6 // 5, dns_delay=0.5) as bench:
        right = [SCENARIOS[name](bench, args.hosts) for name in args.only]
    sys.exit(not all(right))


if __name__ == "__main__":
    main()
