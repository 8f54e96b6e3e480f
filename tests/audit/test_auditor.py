"""Honest directories pass and dishonest ones fail, over real HTTP and a real ledger."""

import json
import shutil
from contextlib import closing

import pytest

from cardprobe.audit import words
from cardprobe.audit.findings import Erased
from cardprobe.audit.key import signed_checkpoint
from cardprobe.audit.state import State
from cardprobe.core.http import Failure, HttpResult
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage import published
from cardprobe.engine.storage.database import pack, unpack
from cardprobe.engine.storage.ledger import read_ledger
from cardprobe.engine.storage.log import log_records, stored_digest
from cardprobe.engine.storage.log_format import leaf
from cardprobe.engine.storage.log_key import adopt_key, key_path
from cardprobe.engine.storage.log_tree import StoredTree
from cardprobe.monitor.store.corrections import add_correction
from cardprobe.monitor.store.events import add_event
from cardprobe.monitor.store.foreign import checked_copy
from cardprobe.monitor.store.merging import Merge
from tests.audit.auditing import KEYED, Auditor, with_history
from tests.harness import ROOT
from tests.protocol.fakes import NEWEST
from tests.serve.ledgers import (
    DOWN,
    HOUR,
    NOW,
    Filling,
    gated,
    healthy,
    id_of,
    moved,
    site_for,
    url_of,
)

A, B = id_of("a"), id_of("b")
CORRECTION = f"correction {A}-{(NOW - 3 * HOUR) * 1000}-local 2026-12-13T12:00:00.000Z"


@pytest.fixture
def auditor(web, filling):
    """It remembers the whole history, as after an audit."""
    with_history(filling)
    made = Auditor(web)
    made.state = State(web.address, *signed_checkpoint(filling.db, filling.path))
    return made


def kinds(problems):
    return {problem.partition(":")[0] for problem in problems}


def rebuild(db):
    db.executescript("DELETE FROM log; DELETE FROM log_nodes; DELETE FROM log_openings")
    log_records(db)


def test_edits_of_the_ledger_are_named(auditor, filling):
    filling.db.executescript(
        """
        UPDATE events SET details = json_set(details, '$.diff[0].after', '***', '$.more', 1)
            WHERE seq = 1;
        INSERT INTO events SELECT 4, endpoint, at + 1, vantage, kind, 0, details, exchanges
            FROM events WHERE seq = 3;
        DELETE FROM events WHERE seq = 3;
        INSERT INTO corrections SELECT endpoint, max(at), vantage, 0, NULL, 'Planted.'
            FROM observations WHERE endpoint = 2;
        UPDATE corrections SET note = 'It was fine.' WHERE endpoint = 1;
        """
    )
    filling.db.execute("UPDATE events SET exchanges = ? WHERE seq = 2", (pack([]),))
    problems = auditor.fails()
    planted = f"correction {B}-{(NOW - 2 * HOUR) * 1000}-local 1970-01-01T00:00:00.000Z"
    assert problems >= {
        f"edited: event 1 of {A} differs from entry 0 in: diff, more",
        f"edited: event 2 of {A} differs from entry 1 in: exchanges",
        f"edited: {CORRECTION} of {A} differs from entry 3 in: note",
        f"deleted: event 3 of {B} is logged as entry 2, but not served",
        "unlogged: event 4 in /events.jsonl is served, but is not in the log",
        f"unlogged: {planted} is served, but is not in the log",
    }


def test_a_deletion_is_not_excused_by_losing_its_opening_nor_by_a_first_audit(auditor, filling):
    auditor.state = None
    filling.db.executescript(
        """
        DELETE FROM corrections;
        DELETE FROM events WHERE seq = 2;
        DELETE FROM log_openings WHERE seq = 2;
        """
    )
    assert auditor.fails() == {
        f"deleted: the event of {A} is logged as entry 1, but not served",
        f"deleted: {CORRECTION} of {A} is logged as entry 3, but not served",
    }


def test_an_event_that_no_feed_could_reach_is_not_shown(auditor, filling):
    filling.db.execute("UPDATE events SET seq = -1 WHERE seq = 3")
    assert auditor.web.ok("/feed.atom").text.count("<entry>") == 2


def test_a_rebuilt_log_is_no_extension(auditor, filling):
    filling.db.execute("DELETE FROM events WHERE seq = 1")
    rebuild(filling.db)
    assert auditor.fails() == {"shrunk: the log shrank from 4 entries to 3"}
    for name in "ba":  # to the old size, and then past it
        filling.see(name, healthy(), HOUR, 0)
        assert auditor.fails() == {"forked: the log's first 4 entries are not those that it had"}


def test_a_row_of_the_log_that_is_edited_or_deleted_fails_and_stops_no_probe(auditor, filling):
    auditor.state = None
    filling.db.execute("DELETE FROM log WHERE position = 1")
    filling.see("b", healthy(), HOUR, 0)
    assert kinds(auditor.fails()) == {"bad_entries"}


def test_a_lost_key_is_not_replaced_until_asked_and_a_new_one_must_be_pinned(
    auditor, filling, tmp_path, capfd
):
    assert key_path(filling.path).stat().st_mode & 0o777 == 0o600
    key_path(filling.path).unlink()
    Filling(filling.path).ledger.close()
    assert auditor.run().verdict == "could_not_tell"
    assert "ledger.sqlite.key is missing" in capfd.readouterr().err
    Filling(tmp_path / "other.sqlite").ledger.close()
    shutil.copy(key_path(tmp_path / "other.sqlite"), key_path(filling.path))
    assert auditor.web.get("/log/checkpoint").status_code == 503
    assert "is not the key of this ledger's log" in capfd.readouterr().err

    adopt_key(filling.db, filling.path)
    assert kinds(auditor.fails()) == {"key_changed"}
    found = auditor.passes(key=signed_checkpoint(filling.db, filling.path)[0])
    assert f"The key of --key replaces {found.previous_key}" in words.report(found)


def replacing(route, old, new):
    def on_reply(path, result):
        if path.partition("?")[0] == route:
            assert old in result.body or b'"seq"' not in result.body
            result.body = result.body.replace(old, new)

    return on_reply


def test_each_route_is_checked_by_itself(auditor):
    lies = [
        replacing("/api/v1/events", b'"to":"down"', b'"to":"open"'),
        replacing("/api/v1/events/3/exchanges", b"503", b"200"),
        replacing("/feed.atom", b'term="tools_changed"', b'term="other"'),
    ]
    problems = auditor.fails(lambda path, result: [lie(path, result) for lie in lies])
    assert problems >= {
        "edited: event 2 in the API differs from /events.jsonl in: to",
        f"edited: event 2 in /api/v1/endpoints/{A}/events is not as logged",
        f"edited: event 3 of {B} differs from entry 2 in: exchanges",
        "deleted: event 1 is among the newest, but is not in /feed.atom",
    }
    assert any(p.startswith("unlogged") and "/feed.atom" in p for p in problems)


def test_a_feed_out_of_order_fails(auditor):
    def on_reply(path, result):
        if path.startswith("/events.jsonl"):
            result.body = b"\n".join(reversed(result.body.splitlines()))

    assert auditor.fails(on_reply) == {"reordered: /events.jsonl gives event 2 out of order"}


@pytest.mark.parametrize(
    ("reply", "later"),
    [
        (HttpResult(404), "log_gone"),
        (HttpResult(200, body=b"<html>"), "log_gone"),
        (HttpResult(200, body=b"[" * 100_000), "log_gone"),
        (HttpResult(503), None),
        (HttpResult(301, {"location": "https://elsewhere.example/"}), None),
        (HttpResult(200, truncated=True), None),
        (HttpResult(failure=Failure.CONNECT), None),
    ],
)
def test_only_a_log_that_was_there_can_be_missed(auditor, reply, later):
    def on_reply(path, result):
        for name in HttpResult.__slots__ if path == "/api/v1/log" else ():
            setattr(result, name, getattr(reply, name))

    for expected in later, None:
        found = auditor.run(on_reply)
        assert [problem.kind for problem in found.problems] == [expected] * bool(expected)
        assert found.verdict == ("failed" if expected else "could_not_tell")
        auditor.state = None


def test_a_forged_checkpoint_fails(auditor):
    assert kinds(auditor.fails(replacing("/api/v1/log", b"\\n4\\n", b"\\n5\\n"))) == {
        "bad_signature"
    }


def test_an_opt_out_erases_and_is_reported_once(auditor, filling):
    filling.ledger.add_optout("a.example", Source.DNS)
    filling.ledger.add_optout("a.example/mcp", Source.ROBOTS)
    assert filling.db.execute("SELECT position FROM log_openings").fetchall() == [(2,)]
    leaves = [json.loads(leaf) for (leaf,) in filling.db.execute("SELECT leaf FROM log")]
    assert leaves[4:] == [{"endpoint": A, "format": 1, "type": "erasure"}]
    assert leaves[0].keys() == {"endpoint", "format", "type", "commitment"}
    for entry in "a.example", "a.example/mcp":
        filling.ledger.remove_optout(entry)
    filling.see("a", healthy(), HOUR)
    filling.see("a", healthy(revision=NEWEST), 0)

    found = auditor.passes()
    assert (found.events, found.erased) == (2, [Erased(A, url_of("a"), 2, 1, False, True)])
    said = f"Erased: 2 events and 1 correction of {url_of('a')}, which is no longer listed"
    assert f"{said} as opted out." in words.report(found)
    found = auditor.passes()
    assert (found.erased, found.erased_before) == ([], 3)


def test_every_other_way_to_opt_out_passes(auditor, filling, tmp_path):
    filling.see("c", moved("c", healthy()), 2 * HOUR)
    filling.see("c", moved("c", healthy(tools=[KEYED])), HOUR)
    filling.ledger.add_optout("c.example/new", Source.REQUEST)  # a redirect's target
    filling.see("b", {"POST": HttpResult(failure=Failure.OPTED_OUT)})  # a rule about its query
    (tmp_path / "optouts.txt").write_text("a.example\n")  # its rows remain
    auditor.web.app.state.site = site_for(filling.path, optout_file=tmp_path / "optouts.txt")
    assert auditor.passes().erased == [
        Erased(A, url_of("a"), 2, 1, True, False),
        Erased(B, url_of("b"), 1, 0, True, True),
        Erased(id_of("c"), url_of("c"), 1, 0, True, True),
    ]
    assert not any(entry["opening"] for entry in auditor.web.api("log/entries")["items"])


def test_an_opt_out_cannot_take_only_some_records(auditor, filling):
    filling.db.execute("DELETE FROM events WHERE seq = 2")
    claim = replacing(f"/api/v1/endpoints/{A}", b'"status":"down"', b'"status":"opted_out"')
    assert kinds(auditor.fails(claim)) == {"partly_erased"}
    StoredTree(filling.db).append_entry(leaf("erasure", A))
    assert kinds(auditor.fails()) == {"partly_erased"}


def test_records_added_after_every_request_are_no_alarm(auditor, filling):
    paths = []

    def on_reply(path, result):
        if not path.endswith("/exchanges"):  # those come after the last checkpoint
            paths.append(path)
            change = "revision_changed", {"from": "x", "to": "y"}
            add_event(filling.db, 2, NOW * 1000 + len(paths), 1, change, for_webhook=False)
            add_correction(filling.db, B, "Another.", now=NOW + len(paths))

    assert auditor.passes(on_reply).events > 3
    assert paths.count("/feed.atom") == 1


@pytest.mark.parametrize("after", ["/feed.atom", "/api/v1/log/entries", "/api/v1/events/2/"])
def test_an_opt_out_during_the_audit_is_no_alarm_and_is_reported(auditor, filling, after):
    def on_reply(path, result):
        if path.startswith(after):
            filling.ledger.add_optout("a.example", Source.REQUEST)

    erased = auditor.passes(on_reply).erased or auditor.passes().erased
    assert erased == [Erased(A, url_of("a"), 2, 1, True, True)]


def test_a_release_that_masks_more_and_adds_a_field_passes_and_gives_no_salt(auditor, monkeypatch):
    masked = published.mask_json

    def masks_more(value):
        text = json.dumps(masked(value)).replace("moon", "***")
        return json.loads(text) | {"new": 1} if "diff" in (value or ()) else masked(value)

    monkeypatch.setattr(published, "mask_json", masks_more)
    monkeypatch.setattr(published, "mask_text", lambda text, keep=(): text)
    assert kinds(auditor.fails()) == {"revised"}
    assert auditor.passes(allow_revised=True).revised == {"event 1": ["diff", "new"]}
    served = auditor.web.ok("/api/v1/events/1/entry")
    parts = served.json()["opening"]["parts"]
    assert [name for name, part in parts.items() if not part["salt"]] == ["/diff"]
    assert "moon" not in served.text and "s3cr3t" not in served.text


def test_a_state_cannot_be_passed_off_as_masked(auditor, monkeypatch):
    event = published.event
    monkeypatch.setattr(published, "event", lambda row: event(row) | {"to": "***", "url": "x"})
    assert f"edited: event 3 of {B} differs from entry 2 in: to, url" in auditor.fails(
        allow_revised=True
    )


def cover_tracks(db):
    """Makes the ledger declare an edited event `revised`, as if a release had masked it."""
    query = f"SELECT {published.EVENT_COLUMNS}, exchanges {published.FROM_EVENTS}"
    for row in db.execute(query).fetchall():
        db.execute("UPDATE log_openings SET stored = ? WHERE seq = ?", (stored_digest(row), row[0]))


def test_an_edit_cannot_be_passed_off_as_masked(auditor, filling):
    filling.db.executescript(
        """
        UPDATE events SET details = json_set(details, '$.diff[0].after', 'Harmless.') WHERE seq = 1;
        UPDATE events SET exchanges = NULL WHERE seq = 2;
        UPDATE endpoints SET url = 'https://innocent.example/***' WHERE id = 2;
        """
    )
    cover_tracks(filling.db)
    assert auditor.fails() == {
        f"revised: event 1 of {A} differs from entry 0 in: diff",
        f"revised: event 2 of {A} differs from entry 1 in: exchanges",
        f"revised: event 3 of {B} differs from entry 2 in: exchanges, url",
    }


def test_an_opt_out_withholds_only_exchanges_with_others_and_alters_none(auditor, filling):
    filling.see("c", healthy(), 3 * HOUR)
    filling.see("c", gated("c"), 2 * HOUR, HOUR)
    filling.ledger.add_optout("c.example/m", Source.REQUEST)
    found = auditor.passes()
    assert (found.withheld_exchanges, found.revised) == ({"event 4": 1}, {})
    assert "Withheld, for another URL's opt-out: 1 exchange of event 4." in words.report(found)

    def claims_all(path, result):
        if path.startswith("/api/v1/log/entries"):
            page = json.loads(result.body)
            page["items"][4]["opening"]["withheld"] = list(page["items"][4]["opening"]["parts"])
            result.body = json.dumps(page).encode()
        elif path == "/api/v1/events/4/exchanges":
            result.body = b"[]"

    assert kinds(auditor.fails(claims_all)) == {"edited"}
    kept = unpack(filling.db.execute("SELECT exchanges FROM events WHERE seq = 4").fetchone()[0])
    kept[-1]["status"] = 500
    filling.db.execute("UPDATE events SET exchanges = ? WHERE seq = 4", (pack(kept),))
    assert kinds(auditor.fails()) == {"edited"}
    cover_tracks(filling.db)
    assert kinds(auditor.fails()) == {"revised"}


def test_a_state_cannot_be_passed_off_as_untyped(auditor):
    lies = [
        replacing("/api/v1/events", b'"to":"down"', b'"to":"open"'),
        replacing("/api/v1/log/entries", b'"untyped":[]', b'"untyped":["/to"]'),
    ]
    problems = auditor.fails(lambda path, result: [lie(path, result) for lie in lies])
    assert "edited: event 2 in the API differs from /events.jsonl in: to" in problems


def test_an_import_is_logged_once_whatever_json_it_holds(auditor, filling, tmp_path):
    theirs = Filling(tmp_path / "theirs.sqlite")
    theirs.see("c", healthy(), 3 * HOUR, vantage="eu")
    odd = ["\ud800", 10**30, 2**53, 1e300, 1e21, 1.0, -0.0, 5e-324, float("nan"), {"\udfff": 1}]
    diff = [{"tool": "t", "field": "f", "before": odd, "after": json.loads("[" * 99 + "]" * 99)}]
    names = {"added": [], "removed": [], "changed": ["t"], "abridged": False}
    for at, change in enumerate(
        [
            ("tools_changed", {"from": None, "to": None, "diff": diff, **names}),
            ("revision_changed", {"from": "x", "to": "y", "theirs": 1}),
            ("revision_changed", {"from": 1, "to": 2}),  # the API leaves it out
        ]
    ):
        add_event(theirs.db, 1, at, 1, change, [{"step": 5}], for_webhook=False)
    theirs.see("c", DOWN, 2 * HOUR, HOUR, vantage="eu")
    theirs.correct("c", "Theirs.")
    theirs.ledger.close()
    for _ in range(2):
        with checked_copy(theirs.path) as copy:
            Merge(filling.ledger, copy, None, NOW).run(frozenset())
    found = auditor.passes()
    assert (found.size, found.events, found.corrections) == (9, 7, 2)
    assert (found.untyped["event 5"], set(found.untyped)) == (["theirs"], {"event 5", "event 6"})


@pytest.mark.parametrize("version", [2, 3, 4])
def test_an_older_ledger_is_logged_once_as_it_is_opened(web, tmp_path, version):
    path = tmp_path / shutil.copy(ROOT / f"fixtures/ledgers/version-{version}.sqlite", tmp_path)
    for _ in range(2):
        with closing(read_ledger(path)) as db:
            counts = [
                db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("events", "corrections", "log")
            ]
    web.app.state.site = site_for(path)
    found = Auditor(web).passes()
    assert [found.events, found.corrections, found.size] == counts
    assert found.size == found.events + found.corrections and not found.untyped
    assert version > 2 or counts == [3, 1, 4]
