"""A ledger from before the log, which can't be upgraded just now."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cardprobe.core.errors import InputError
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.ledger import Ledger, has_log, lock_ledger, read_ledger
from cardprobe.engine.storage.log_key import key_path
from tests.audit.auditing import Auditor
from tests.harness import ROOT
from tests.serve.ledgers import site_for


def sample(version, folder):
    return Path(shutil.copy(ROOT / f"fixtures/ledgers/version-{version}.sqlite", folder))


@pytest.mark.parametrize("command", ["watch", "harvest"])
def test_no_log_is_begun_under_an_earlier_release_that_would_not_keep_it(command, tmp_path, capfd):
    path = sample(4, tmp_path)
    lock = lock_ledger(path, command)
    with closing(Ledger(path)) as opened:
        assert not has_log(opened.db) and not key_path(path).exists()
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            opened.add_optout("a.example", Source.REQUEST)
    assert f"`{command}` is running on {path}, and must stop" in capfd.readouterr().err
    lock.release()
    with closing(Ledger(path)) as opened:
        assert has_log(opened.db)


def test_a_ledger_too_old_to_read_as_it_is_gets_the_cause(tmp_path):
    path = sample(3, tmp_path)
    lock = lock_ledger(path, "watch")
    with pytest.raises(InputError, match="must stop before an upgrade"):
        Ledger(path)
    lock.release()


def test_it_is_served_as_it_will_be_after_the_upgrade(web, tmp_path):
    path = sample(4, tmp_path)
    lock = lock_ledger(path, "watch")
    read_ledger(path).close()
    lock.release()
    web.app.state.site = site_for(path)
    key = web.api("endpoints")["items"][0]["id"]
    routes = (
        "/",
        "/feed.atom",
        "/healthz",
        "/metrics",
        "/search?q=a",
        f"/api/v1/endpoints/{key}",
    )
    before = [web.ok(route).text for route in routes]
    assert "a release that kept no log" in Auditor(web).run().reason
    read_ledger(path).close()
    assert [web.ok(route).text for route in routes] == before
    Auditor(web).passes()
