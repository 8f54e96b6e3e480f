"""Who stays on the list as the registry's entries change."""

from contextlib import closing

import pytest

from cardprobe.census.entry import ServerEntry
from cardprobe.census.store.departures import announce, departures, end_harvest, mark
from cardprobe.census.store.listing import held
from cardprobe.census.store.records import put_entry
from cardprobe.core.errors import InputError
from cardprobe.core.urls import parse_url
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.monitor.store.editing import add_to_list, drop_from_list
from cardprobe.monitor.store.following import Follower, take_unreported
from cardprobe.monitor.store.sources import require_harvest
from cardprobe.monitor.store.watchlist import register_endpoint


def url(host):
    return f"https://{host}.example/mcp"


def file(*hosts):
    return {parse_url(url(host)): [] for host in hosts}


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path / "ledger.sqlite")) as opened:
        yield opened


@pytest.fixture
def db(ledger):
    return ledger.db


def publish(db, name, *hosts, status="active", file_optouts=()):
    entry = ServerEntry(name, remotes=tuple(map(url, hosts)), status=status)
    mark(db, left := departures(held(db, name), entry))
    put_entry(db, entry, "https://registry.test/", "2026-01-01T00:00:00Z")
    announce(db, left, 1000, file_optouts)
    end_harvest(db, 1000, whole=True)


def hosts(db, where):
    rows = db.execute(f"SELECT host FROM endpoints WHERE {where}")
    return {host.removesuffix(".example") for (host,) in rows}


@pytest.mark.parametrize("file_first", [True, False])
def test_a_file_or_another_live_entry_keeps_an_endpoint(db, file_first):
    publish(db, "a/one", "mine", "shared", "alone")
    publish(db, "a/two", "shared", status="deprecated")
    for harvested in (not file_first, file_first):
        add_to_list(db, {} if harvested else file("mine"), None, harvested=harvested)
    publish(db, "a/one", status="deleted")
    assert (hosts(db, "tier"), hosts(db, "retired_at")) == ({"mine", "shared"}, {"alone"})
    assert len(take_unreported(db, (), for_webhook=False)) == 3
    assert take_unreported(db, (), for_webhook=True) is None

    add_to_list(db, file("alone"), None, harvested=False)
    publish(db, "a/three")
    assert (hosts(db, "tier"), hosts(db, "retired_at")) == ({"mine", "shared", "alone"}, set())


def test_what_was_dropped_by_hand_stays_dropped_until_it_is_added(db, capsys):
    publish(db, "a/one", "dropped", "kept")
    add_to_list(db, {}, 5, harvested=True)
    assert drop_from_list(db, file("dropped"), harvested=False) == 1
    publish(db, "a/one", status="deleted")
    publish(db, "a/one", "dropped", "kept")
    assert Follower(db, 5).step() == []
    assert add_to_list(db, {}, 5, harvested=True)[0] == 0
    assert hosts(db, "tier = 5") == hosts(db, "tier") == {"kept"}
    assert "left out: 1 remote that `--drop`" in capsys.readouterr().err
    assert add_to_list(db, {}, 5, harvested=True, dropped_too=True)[0] == 1
    drop_from_list(db, file("dropped"), harvested=False)
    assert add_to_list(db, file("dropped"), None, harvested=False)[0] == 1


def test_dropping_the_harvest_holds_until_it_is_asked_for_again(db, capsys):
    publish(db, "a/one", "theirs", "both")
    add_to_list(db, file("mine", "both"), None, harvested=True)
    assert drop_from_list(db, {}, harvested=True) == 2
    assert "1 endpoint that a FILE had added" in capsys.readouterr().err
    assert Follower(db, None).step() == [] and hosts(db, "tier") == {"mine"}
    assert add_to_list(db, {}, None, harvested=True)[0] == 2


def test_a_large_harvest_comes_in_steps_that_heed_changes(db):
    names = [f"h{number:03}" for number in range(300)]
    publish(db, "a/many", *names)
    follower = Follower(db, 15)
    assert follower.step() == [] and len(hosts(db, "tier = 15")) == 250
    publish(db, "a/many", *names[:-1])
    assert len(follower.step()) == 299 and hosts(db, "tier") == set(names[:-1])
    assert follower.step() == []


def test_an_endpoint_that_only_harvest_probed_is_retired_too(db):
    publish(db, "a/one", "probed")
    for target in file("probed", "imported"):
        register_endpoint(db, target)
    publish(db, "a/one", "elsewhere")
    assert hosts(db, "retired_at AND registry_change = 'remote_moved'") == {"probed"}
    assert db.execute("SELECT kind FROM events").fetchall() == [("remote_moved",)]
    assert take_unreported(db, (), for_webhook=True) is None
    publish(db, "a/two", "probed")
    assert hosts(db, "retired_at OR tier") == set()


def test_events_skip_opt_outs_and_never_share_an_id(ledger, db):
    for name in "a/one", "a/two":
        publish(db, name, "asked", "filed", "shared")
    add_to_list(db, {}, None, harvested=True)
    ledger.add_optout("asked.example", Source.REQUEST)
    for name in "a/one", "a/two":
        publish(db, name, status="deleted", file_optouts=["filed.example"])
    assert hosts(db, "id IN (SELECT endpoint FROM events)") == {"shared"}
    assert len({event["id"] for event in take_unreported(db, (), for_webhook=False)}) == 2


def test_a_remote_that_is_only_left_out_has_moved_nowhere(db):
    publish(db, "a/one", "left", "stays")
    add_to_list(db, {}, None, harvested=True)
    publish(db, "a/one", "stays")
    (event,) = take_unreported(db, (), for_webhook=False)
    assert (event["from"], event["to"], event["remotes"]) == (url("left"), None, [])


def test_a_harvest_is_required_unless_its_remotes_were_all_retired(db, tmp_path):
    with pytest.raises(InputError, match="run `cardprobe harvest` first"):
        require_harvest(tmp_path / "ledger.sqlite")
    publish(db, "a/one", "only")
    add_to_list(db, {}, None, harvested=True)
    publish(db, "a/one", status="deleted")
    require_harvest(tmp_path / "ledger.sqlite")


def as_version_4_listed(db, tier, endpoints):
    add_to_list(db, endpoints, tier, harvested=False)
    db.execute("UPDATE endpoints SET listing = NULL")


def test_a_version_4_list_that_came_from_the_harvest_follows_it(db, capsys):
    publish(db, "a/live", "one", "two")
    publish(db, "a/moves", "old")
    publish(db, "a/gone", "gone", "faster", "carded", "given", status="deleted")
    as_version_4_listed(db, 30, file("one", "two", "old", "gone", "given", "unnamed"))
    as_version_4_listed(db, 5, file("faster"))
    as_version_4_listed(db, 30, {parse_url(url("carded")): ["site.example"]})
    publish(db, "a/moves", "new")
    assert hosts(db, "retired_at") == set()
    add_to_list(db, file("given"), None, harvested=True)
    assert hosts(db, "retired_at") == {"gone", "old"}
    assert hosts(db, "tier") == {"one", "two", "new", "faster", "carded", "given", "unnamed"}
    assert "who added 4 endpoints" in capsys.readouterr().err


def test_a_version_4_list_that_came_from_a_file_is_kept(db):
    publish(db, "a/live", "one", "two", "three", "four")
    publish(db, "a/gone", "gone", status="deleted")
    as_version_4_listed(db, 30, file("one", "gone"))
    add_to_list(db, {}, None, harvested=True)
    publish(db, "a/live", status="deleted")
    assert hosts(db, "tier") == {"one", "gone"}


def test_dropping_the_harvest_of_version_4_spares_a_files_deleted_remote(db):
    publish(db, "a/live", "one", "two")
    publish(db, "a/gone", "gone", "mine", status="deleted")
    as_version_4_listed(db, 30, file("one", "two", "gone"))
    as_version_4_listed(db, 5, file("mine"))
    assert drop_from_list(db, {}, harvested=True) == 3
    assert hosts(db, "tier") == {"mine"}
