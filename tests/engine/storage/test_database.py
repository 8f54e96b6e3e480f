import sqlite3
from contextlib import closing
from threading import Timer

from cardprobe.engine.storage.database import Schema, open_database

SCHEMA = Schema("sample", 7, ["CREATE TABLE things (name TEXT)"])


def test_it_waits_for_another_process_that_is_making_the_file(tmp_path):
    path = tmp_path / "new.sqlite"
    other = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    Timer(0.1, other.close).start()
    with closing(open_database(path, SCHEMA)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
