"""The tree and its proofs against RFC 6962's own definitions. tests/interop has Go's verifier."""

import sqlite3
from functools import cache
from hashlib import sha256

import pytest

from cardprobe.audit import proofs
from cardprobe.engine.storage.log_tables import TABLES
from cardprobe.engine.storage.log_tree import MemoryTree, StoredTree
from tests.audit.auditing import with_history

SIZE = 35


def split(start, end):
    return start + (1 << (end - start - 1).bit_length() - 1)


@cache
def mth(start, end):
    if end - start < 2:
        return sha256(b"\0%d" % start if end > start else b"").digest()
    return sha256(b"\1" + mth(start, k := split(start, end)) + mth(k, end)).digest()


def path(m, start, end):
    if end - start == 1:
        return []
    k = split(start, end)
    return [*path(m, start, k), mth(k, end)] if m < k else [*path(m, k, end), mth(start, k)]


def subproof(m, start, end):
    if m == end:
        return [mth(start, end)] if start else []
    k = split(start, end)
    return (
        [*subproof(m, start, k), mth(k, end)] if m <= k else [*subproof(m, k, end), mth(start, k)]
    )


def test_every_root_and_proof_is_the_rfcs():
    db = sqlite3.connect(":memory:")
    db.executescript(TABLES)
    stored, in_memory = StoredTree(db), MemoryTree()
    for tree in stored, in_memory:
        tree.append_entries(map(str, range(SIZE)))
    assert db.execute("SELECT count(*) FROM log_nodes").fetchone() == (3,)
    for size in range(SIZE + 1):
        assert stored.get_root(size) == in_memory.get_root(size) == mth(0, size)
        for index in range(size):
            assert proofs.inclusion(stored, index, size) == path(index, 0, size)
            assert proofs.consistency(stored, index + 1, size) == subproof(index + 1, 0, size)
    db.close()


def test_a_proof_outside_the_log_is_refused(web, filling):
    with_history(filling)
    assert web.api("log/consistency", first=0, second=4) == {"hashes": []}
    for query, name in [
        ("inclusion?index=4&size=4", "index"),
        ("inclusion?index=0&size=5", "size"),
        ("inclusion?index=0", "size"),
        ("consistency?first=3&second=2", "first"),
        ("consistency?first=1&second=5", "second"),
        ("entries?start=-1", "start"),
    ]:
        reply = web.get(f"/api/v1/log/{query}")
        assert (reply.status_code, name in reply.json()["detail"]) == (400, True), query


def test_an_event_is_not_kept_without_its_entry(filling):
    filling.db.execute("DROP TABLE log_openings")
    with pytest.raises(sqlite3.OperationalError):
        with_history(filling)
    counts = "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM log)"
    assert filling.db.execute(counts).fetchone() == (0, 0)
