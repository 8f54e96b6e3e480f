"""Go's sumdb packages verify the served checkpoint and proofs.

It needs Go and golang.org/x/mod in GOPATH: on Debian, golang-go and golang-golang-x-mod-dev.
"""

import os
import subprocess
from pathlib import Path

from cardprobe.engine.politeness.optout import Source
from tests.audit.auditing import with_history
from tests.serve.conftest import filling, service, web  # noqa: F401
from tests.serve.ledgers import HOUR, healthy

PROGRAM = Path(__file__).with_name("go") / "verify_log.go"


def test_go_accepts_the_log_and_refuses_an_edited_one(web, filling, tmp_path):  # noqa: F811
    env = {"GOPATH": "/usr/share/gocode", **os.environ, "GO111MODULE": "off", "CGO_ENABLED": "0"}
    subprocess.run(["go", "build", "-o", tmp_path / "verify", PROGRAM], env=env, check=True)
    with_history(filling)
    for number in range(73):
        filling.see("c", healthy(tools=[{"name": f"t{number}"}]), HOUR - number)
    filling.ledger.add_optout("a.example", Source.REQUEST)
    command = [tmp_path / "verify", web.address, web.api("log")["key"]]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "154\n"
    filling.db.execute("UPDATE log SET leaf = leaf || ' ' WHERE position = 40")
    assert (
        "invalid transparency proof" in subprocess.run(command, capture_output=True).stderr.decode()
    )
