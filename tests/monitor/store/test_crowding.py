import heapq
from collections import Counter
from contextlib import closing

import pytest

from cardprobe.core.urls import parse_url
from cardprobe.engine.config import Config
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.ledger import read_ledger
from cardprobe.monitor.cli.watchlist import edit_the_list
from cardprobe.monitor.observation import public_id
from cardprobe.monitor.schedule import DAY, next_slot, real_intervals, turn_of
from cardprobe.monitor.store.crowding import crowding_of
from tests.harness import block
from tests.scripts import mcp_server, modern_server


def on_host(host, number):
    return {parse_url(f"https://{host}/{n}"): [] for n in range(number)}


def queued(groups, turn):
    """The mean gaps of a day on which one host is probed in the order of `next_slot`."""
    due = [(0, public_id(f"{each}/{n}"), each) for each in groups for n in range(groups[each])]
    heapq.heapify(due)
    now, probes = 0, Counter()
    while now < 1.25 * DAY:
        at, key, interval = heapq.heappop(due)
        now = max(now, at) + turn
        probes[interval] += now > 0.25 * DAY
        heapq.heappush(due, (next_slot(key, interval, now), key, interval))
    return {each: groups[each] * DAY / probes[each] for each in groups}


@pytest.mark.parametrize(
    "groups",
    [
        {300: 25},
        {300: 200},
        {300: 40, 1800: 10},
        {300: 20, 1800: 100},
        {300: 50, 900: 50, 1800: 99},
    ],
)
def test_the_model_agrees_with_a_queue_of_real_slots(groups):
    modelled = real_intervals({interval: 15 * number for interval, number in groups.items()})
    assert modelled == pytest.approx(queued(groups, 15), rel=0.12)


def test_a_turn_is_the_time_spent_on_the_host_and_a_pause_for_each_visit():
    def exchange(host, at, elapsed_ms):
        return {"url": f"https://{host}/", "at": f"1970-01-01T00:{at}Z", "elapsed_ms": elapsed_ms}

    remembered, elsewhere = exchange("a", "00:00", 900), exchange("b", "01:01", 700)
    own = exchange("a", "01:00", 250)
    assert turn_of([own, remembered, own], "a", 60, 1) == 1.5
    assert turn_of([own, elsewhere, own], "a", 60, 1) == 2.5
    assert turn_of([], "a", 60, 1) == 1 / 8


def test_a_measured_turn_replaces_the_assumed_one_until_an_opt_out(watcher):
    watcher.once(modern_server())
    watcher.list.add(on_host("a.example", 1999), 5)
    watcher.db.execute("UPDATE endpoints SET tier = 5, interval = 300")
    with closing(read_ledger(watcher.path)) as db:
        assert crowding_of(db, "a.example", 1).intervals == {300: 3000}
        assert crowding_of(db, "a.example", 2).intervals == {300: 5000}
        watcher.list.note_turn(1, 1.56)
        crowding = crowding_of(db, "a.example", 2)
        assert (crowding.endpoints, crowding.intervals) == (2000, {300: 52 * 60})
        assert crowding_of(db, "b.example", 1) is None
        watcher.ledger.add_optout("a.example", Source.REQUEST)
        assert crowding_of(db, "a.example", 1) is None
    assert watcher.one("SELECT count(turn_ms) FROM endpoints") == 0


def test_adding_a_list_names_a_few_crowded_hosts_and_counts_the_rest(tmp_path, capsys):
    sizes = {f"h{n}.example": 240 + n for n in range(6)} | {"big.example": 400, "ok.example": 200}
    urls = [target.url for host, size in sizes.items() for target in on_host(host, size)]
    (path := tmp_path / "urls.txt").write_text("\n".join(urls))
    edit_the_list(Config(db=tmp_path / "ledger.sqlite"), path, "5", harvested=False, drop=False)
    _, first, *others, last = capsys.readouterr().err.splitlines()
    assert "big.example has 400 endpoints" in first and "every 10 minutes, not every 5" in first
    assert len(others) == 4 and last.endswith("2 more hosts, with 481 endpoints")


def test_on_a_crowded_host_uptime_goes_by_time_and_little_counts_as_observed(watcher):
    """Up, this server is planned every 10 minutes, and down every 8. The queue evens that out."""
    watcher.watch(mcp_server({"Mcp-Session-Id": "s$N"}), tier=5)
    watcher.list.add(on_host("a.example", 1999), 5)

    def probe_after_each_pass(times):
        for _ in range(times):
            watcher.now += 3000
            watcher.list.note_turn(1, 1.5)
            block(watcher.probe(watcher.list.take(1, watcher.now)))

    probe_after_each_pass(5)
    watcher.watch([{"when": {"method": "POST"}, "status": 404}])
    probe_after_each_pass(4)
    assert watcher.one("SELECT uptime FROM endpoints WHERE id = 1") == pytest.approx(0.5, abs=0.02)
    assert watcher.one("SELECT observed_seconds FROM days") == 5 * 600 + 4 * 480
