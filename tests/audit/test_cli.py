import json

import typer
from typer.testing import CliRunner

from cardprobe.audit.cli import key
from cardprobe.engine.storage.log_key import key_path
from tests.audit.auditing import with_history


def run_key(*arguments):
    app = typer.Typer()
    app.command()(key)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_state_moves_only_when_an_audit_passes(cli, web, filling, closed_port):
    with_history(filling)
    state, port = cli.folder / "state.json", web.address.rpartition(":")[2]

    def audit(*more, port=port):
        return cli.run(
            "audit",
            "http://status.example/",
            "--state",
            state,
            *more,
            connect_to=f"127.0.0.1:{port}",
        )

    pinned = run_key("--db", filling.path).output.strip()
    assert "Served as logged: 3 events and 1 correction." in audit("--key", pinned).expect(0).out
    saved = state.read_bytes()
    assert json.loads(saved)["checkpoint"] == web.ok("/log/checkpoint").text
    filling.correct("b", "Later.")
    assert "could not tell" in audit(port=closed_port).expect(3).err
    filling.db.execute("DELETE FROM events WHERE seq = 1")
    (found,) = audit("--json").expect(1).lines
    assert (found["verdict"], found["previous_size"], found["size"]) == ("failed", 4, 5)
    assert [problem["kind"] for problem in found["problems"]] == ["deleted"]
    assert state.read_bytes() == saved


def test_only_a_lost_key_is_replaced(filling):
    first = run_key("--db", filling.path).output
    assert "remove it first" in str(run_key("--db", filling.path, "--new").exception)
    assert run_key("--db", filling.path).output == first
    key_path(filling.path).unlink()
    assert "is missing" in str(run_key("--db", filling.path).exception)
    second = run_key("--db", filling.path, "--new").output
    assert second.startswith("cardprobe/") and second != first
