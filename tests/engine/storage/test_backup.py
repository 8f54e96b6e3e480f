import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from cardprobe.core.errors import InputError
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.backup import back_up
from cardprobe.engine.storage.ledger import SCHEMA, Ledger
from cardprobe.engine.storage.log_key import key_path
from tests.harness import ROOT, small_disk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.sqlite"


@pytest.fixture
def ledger(path):
    with closing(Ledger(path)) as opened:
        opened.add_optout("kept.example", Source.REQUEST)
        yield opened


def entries(path):
    with closing(Ledger(path)) as ledger:
        return [listed.entry for listed in ledger.optouts()]


def contents(path):
    """Every table's rows, and the version."""
    with closing(sqlite3.connect(path)) as db:
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        tables = {name: db.execute(f"SELECT * FROM [{name}]").fetchall() for (name,) in names}
        return tables, db.execute("PRAGMA user_version").fetchone()


def test_it_is_one_private_file_of_what_was_committed(ledger, path, tmp_path):
    ledger.db.execute("PRAGMA secure_delete = OFF")
    ledger.add_optout("erased.example", Source.REQUEST, "erased" * 9000)
    ledger.remove_optout("erased.example")
    ledger.db.execute("BEGIN IMMEDIATE")
    ledger.add_optout("uncommitted.example", Source.REQUEST)
    (folder := tmp_path / "it's a file: 50%?").mkdir()
    back_up(path, copy := folder / "copy")
    assert (list(folder.iterdir()), copy.stat().st_mode & 0o777) == ([copy], 0o600)
    assert b"erased" * 9 not in copy.read_bytes()
    assert entries(copy) == ["kept.example"]


def test_released_ledgers_are_copied_whole_and_not_upgraded(tmp_path):
    samples = sorted((ROOT / "fixtures/ledgers").glob("*.sqlite"))
    assert samples
    for sample in samples:
        source = shutil.copy(sample, tmp_path / sample.name)
        back_up(source, copy := tmp_path / f"copy-{sample.name}")
        assert source.read_bytes() == sample.read_bytes()
        assert contents(copy) == contents(source)


def test_only_a_backup_is_replaced_and_only_when_asked(ledger, path, tmp_path):
    back_up(path, copy := tmp_path / "copy")
    ledger.add_optout("new.example", Source.REQUEST)
    with pytest.raises(InputError, match="--force"):
        back_up(path, copy)
    assert entries(copy) == ["kept.example"]
    back_up(path, copy, replace=True)
    assert entries(copy) == ["kept.example", "new.example"]


def test_refusals_change_nothing(ledger, path, tmp_path):
    (tmp_path / "link").symlink_to(path)
    (tmp_path / "notes").write_text("notes " * 99)
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    with closing(Ledger(tmp_path / "busy")):
        before = sorted(tmp_path.iterdir())
        for source, copy, words in [
            (path, path, "the ledger itself"),
            (path, "link", "the ledger itself"),
            (path, f"{path}-wal", "one of its files"),
            (path, ".", "is a folder"),
            (path, "missing/copy", "there is no folder"),
            (path, "x" * 300, "too long"),
            (path, "notes", "not a backup"),
            (path, "pipe", "not a backup"),
            (path, "busy", "busy-wal belongs to a ledger"),
            ("missing", "copy", "there is no ledger"),
            ("empty", "copy", "it is empty"),
            ("notes", "copy", "not a database"),
        ]:
            with pytest.raises(InputError, match=words):
                back_up(tmp_path / source, tmp_path / copy, replace=True)
        assert sorted(tmp_path.iterdir()) == before


def test_a_damaged_ledger_makes_no_backup(ledger, path, tmp_path):
    ledger.close()
    with path.open("rb+") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(InputError, match="malformed"):
        back_up(path, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_the_command_backs_up_and_restores(cli, ledger, path, tmp_path):
    key_path(path).write_text("the key")
    cli.run("backup", key_path(path), "--force").refused("signing key")
    assert str(key_path(path)) in cli.run("backup", "copy").expect(0).err
    ledger.close()
    path.unlink()
    cli.run("backup", "--db", "copy", path).expect(0)
    assert (entries(path), contents(path)[1]) == (["kept.example"], (len(SCHEMA.migrations),))


def test_a_full_disk_leaves_the_earlier_backup(cli, ledger, path, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    back_up(path, copy := folder / "copy")
    before = copy.read_bytes()
    done = cli.run("backup", copy, "--force", prefix=small_disk(80)).expect(3)
    assert f"can't copy {path} to {copy}: disk" in done.err
    assert (list(folder.iterdir()), copy.read_bytes()) == ([copy], before)
