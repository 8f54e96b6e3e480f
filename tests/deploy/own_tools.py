"""Gives each deployment file to its own tool. behind_caddy.py does so for the Caddyfile."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from cardprobe.engine.config.load import ignored_environment, load_config
from tests.deploy import shipped
from tests.deploy.shipped import DEPLOY, FILLED_IN, SECRETS, SERVICES, UNITS, run
from tests.harness import ROOT, wait_until

LINTER = ROOT / ".interop/deploy/node_modules/.bin/dockerfile-utils"


def test_the_dockerfile_is_valid_and_does_not_run_as_root(tmp_path):
    assert run(LINTER, "lint", ROOT / "Dockerfile").stdout == ""
    (spoiled := tmp_path / "Dockerfile").write_text("FROM scratch\nEXPOSE http\n")
    assert "http" in run(LINTER, "lint", spoiled, code=1).stdout
    [user] = shipped.instructions("USER")
    assert f"useradd --uid {user.partition(':')[0]} " in shipped.instructions("RUN")[-1]


def test_compose_publishes_only_the_proxy_and_needs_an_address(tmp_path):
    done = shipped.compose_config(tmp_path, FILLED_IN)
    services = json.loads(done.stdout)["services"]
    assert (done.stderr, set(services)) == ("", set(SERVICES))
    for name, service in services.items():
        for port in service.get("ports", ()):
            assert port.get("host_ip") == (None if name == "proxy" else "127.0.0.1")
    refused = shipped.compose_config(tmp_path, {"CARDPROBE_BASE_URL": ""}, code=1)
    assert "set it in deploy/.env" in refused.stderr


@pytest.mark.parametrize("read", [shipped.from_compose, shipped.from_units])
def test_secrets_arrive_whole_and_only_where_they_are_needed(read, tmp_path):
    for name, service in read(tmp_path, FILLED_IN | SECRETS).items():
        given = {key: value for key, value in service.env.items() if "s3cr3t" in value}
        assert given == (SECRETS if name in ("watch", "harvest") else {}), name
        assert not list(ignored_environment(load_config({}, service.env), service.env))


@pytest.fixture
def units(tmp_path):
    """A copy whose commands exist, which `verify` insists on."""
    copy = shutil.copytree(UNITS, tmp_path / "units")
    for unit in copy.glob("*.service"):
        text = unit.read_text().replace("/opt/cardprobe/bin/cardprobe", shutil.which("true"))
        unit.write_text(text.replace("/usr/bin/caddy", shutil.which("caddy")))
    return copy


def test_systemd_has_no_remark_on_the_units(units):
    def remarks():  # a misspelt directive is only a warning
        files = [path for path in units.iterdir() if path.is_file()]
        said = run("systemd-analyze", "verify", *files).stderr
        return [line for line in said.splitlines() if "cardprobe" in line]

    assert remarks() == []
    with (units / "cardprobe-.service.d/common.conf").open("a") as common:
        common.write("ProtectNothing=true\n")
    assert "ProtectNothing" in remarks()[0]


@pytest.mark.parametrize("name", SERVICES)
def test_systemd_finds_each_service_well_confined(units, name):
    unit = units / f"cardprobe-{name}.service"
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


@pytest.mark.parametrize(("code", "pause"), [(0, "86400"), (3, "3600"), (2, None)])
def test_the_daily_harvest_pauses_by_the_exit_code(tmp_path, code, pause):
    slept = tmp_path / "slept"
    scripts = {
        "cardprobe": f"exit {code}",
        "sleep": f"echo $1 > {slept}; exec {shutil.which('sleep')} 60",
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with subprocess.Popen([DEPLOY / "harvest-daily"], env=env, stdout=subprocess.PIPE) as loop:
        wait_until(lambda: loop.poll() is not None or (slept.exists() and slept.read_text()))
        loop.send_signal(signal.SIGTERM)
        loop.communicate(timeout=20)  # the pipe stays open while any child lives
    assert loop.returncode == (0 if pause else 2)
    assert (slept.read_text().strip() if slept.exists() else None) == pause
