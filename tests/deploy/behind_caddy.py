"""Runs a fresh deployment's processes as its files give them, behind Caddy with TLS, on loopback.

Only paths and addresses are changed. cardprobe is installed by the Dockerfile's own step.
"""

import json
import os
import re
import shutil
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
import urllib3

from tests.deploy import shipped
from tests.deploy.shipped import FILLED_IN, HOST, run
from tests.harness import ROOT, Running, wait_until
from tests.scripts import mcp_server


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Stands for /opt/cardprobe. It is built from the files that .dockerignore lets through."""
    context, prefix = tmp_path_factory.mktemp("context"), tmp_path_factory.mktemp("opt")
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, copy = ROOT / line[1:], context / line[1:]
            copy.parent.mkdir(exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    step = shipped.instructions("RUN")[0].replace("/opt/cardprobe", str(prefix))
    run("sh", "-c", step.replace("pip install", "pip install --no-compile"), cwd=context, env=env)
    script, folder = shipped.instructions("COPY")[-1].split()
    shutil.copy(context / script, folder.replace("/opt/cardprobe", str(prefix)))
    return prefix


def test_the_image_holds_the_pinned_versions_and_no_test_tools(installed):
    pinned = (ROOT / "requirements.txt").read_text().split()
    frozen = run(installed / "bin/python", "-I", "-m", "pip", "freeze", "--exclude", "cardprobe")
    names = (line.split("==") for line in frozen.stdout.lower().split())
    found = {f"{name.replace('_', '-').replace('.', '-')}=={version}" for name, version in names}
    assert found <= set(pinned)
    assert "uvicorn" in frozen.stdout
    assert "pytest" not in frozen.stdout


class Deployment:
    def __init__(self, services, cli, installed, stack):
        self._services, self._cli, self._stack, self.running = services, cli, stack, {}
        self.port, self.serve_port = self._reserve_port(), self._reserve_port()
        self.state = cli.folder / "state"
        self.state.mkdir()
        self._moved = {
            "/opt/cardprobe": str(installed),
            "/var/lib/cardprobe": str(self.state),
            "/usr/bin/caddy": "caddy",
            "$PATH": os.environ["PATH"],
            "0.0.0.0": "127.0.0.1",
            "serve:": "127.0.0.1:",
            "8000": str(self.serve_port),
        }
        authority, self._pem = trustme.CA(), cli.folder / "site.pem"
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(self._pem)
        self.ca_file = cli.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        self.through = {"connect_to": f"127.0.0.1:{self.port}", "ca_file": self.ca_file}
        """The settings that send a command to the proxy."""
        trust = {"server_hostname": HOST, "ca_certs": str(self.ca_file), "retries": False}
        pool = urllib3.HTTPSConnectionPool("127.0.0.1", self.port, timeout=30, **trust)
        self._pool = stack.enter_context(pool)

    def _reserve_port(self):
        """A server can share the port, and nothing else can take it."""
        reserved = self._stack.enter_context(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        return reserved.getsockname()[1]

    def move(self, text):
        pattern = "|".join(map(re.escape, self._moved))
        return re.sub(pattern, lambda found: self._moved[found[0]], text)

    def start(self, name):
        service, folder = self._services[name], self._cli.folder
        env = {key: value for key, value in self._cli.env.items() if key != "PYTHONPATH"}
        env |= {"HOME": str(folder), "XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
        env |= {key: self.move(value) for key, value in service.env.items()}
        command = list(map(self.move, service.command))
        if name == "proxy":
            config = shipped.confined_proxy(folder, env, self.port, self._pem)
            config.write_text(config.read_text().replace(':8000"', f':{self.serve_port}"'))
            assert f'"dial": "127.0.0.1:{self.serve_port}"' in config.read_text()
            command[-1] = str(config)
        self.running[name] = started = Running(command, env, self.state, folder / name)
        self._stack.callback(started.finish)
        self._stack.callback(started.process.terminate)
        return started

    def stop(self, name):
        self.running[name].process.send_signal(signal.SIGTERM)
        self.running[name].finish().expect(0)

    def get(self, path, **headers):
        return self._pool.request("GET", path, headers={"Host": HOST} | headers)

    def await_reply(self, path, test):
        def holds():
            for name, each in self.running.items():
                assert each.process.poll() in (None, 0), (name, each.err)
            try:
                return test(self.get(path))
            except urllib3.exceptions.NewConnectionError:
                return False

        wait_until(holds)


@pytest.mark.parametrize("read", [shipped.from_compose, shipped.from_units])
def test_a_fresh_deployment_comes_up_and_is_restored(read, installed, cli, tmp_path):
    [url] = cli.hosts("shop", 1, *mcp_server())
    cli.bed.registry.add("example.shop0/tool", remotes=[url])
    with ExitStack() as stack:
        site = Deployment(read(tmp_path, FILLED_IN), cli, installed, stack)
        ledger = site.state / "ledger.sqlite"

        # In the worst order: each starts before what it needs is there.
        site.start("proxy")
        site.start("serve")
        site.await_reply("/healthz", lambda reply: reply.status == 503)
        watch = site.start("watch")
        wait_until(lambda: "harvest" in watch.err or watch.process.poll() is not None)
        site.start("harvest")
        site.await_reply("/api/v1/endpoints?status=open&tier=30", lambda r: url.encode() in r.data)
        site.await_reply("/api/v1/servers/example.shop0%2Ftool", lambda r: r.status == 200)

        # The harvest may have been the first to probe that one. This one is watch's alone.
        listed = cli.urls(cli.hosts("own", 1, *mcp_server()))[1].removeprefix("urls=")
        cli.run("watch", listed, "--add", db=ledger).expect(0)
        site.await_reply("/api/v1/endpoints?status=open&q=own0", lambda r: b"own0" in r.data)
        site.await_reply("/healthz", lambda reply: reply.json()["last_probe_at"])

        check_the_public_side(site, cli)
        check_the_private_side(site, tmp_path)

        cli.run("correct", url, "An entry for the log.", db=ledger).expect(0)
        audit = "audit", f"https://{HOST}", "--state", "audit.json"
        cli.run(*audit, **site.through).expect(0)
        cli.run("backup", "copy.sqlite", db=ledger).expect(0)
        before = site.get("/api/v1/endpoints?q=own0").json()
        for name in "watch", "harvest", "serve":
            site.stop(name)
        for file in site.state.glob("ledger.sqlite*"):
            if file.suffix != ".key":
                file.unlink()
        cli.run("backup", "--db", "copy.sqlite", ledger).expect(0)
        site.start("serve")
        site.await_reply("/healthz", lambda reply: reply.status == 200)
        assert (
            site.get("/api/v1/endpoints?q=own0").json()["items"][0]["probed_at"]
            == (before["items"][0]["probed_at"])
        )
        cli.run(*audit, **site.through).expect(0)
        site.stop("proxy")


def check_the_public_side(site, cli):
    asking = {"Accept-Encoding": "gzip", "Origin": "https://elsewhere.example"}
    page = site.get("/", **asking)
    assert (page.status, page.headers["content-encoding"]) == (200, "gzip")
    assert "max-age" in page.headers["strict-transport-security"]
    assert f"https://{HOST}/" in site.get("/feed.atom").data.decode()
    server = site.get("/api/v1/policies", **asking)
    assert server.headers["access-control-allow-origin"] == "*"
    known = {"If-None-Match": server.headers["etag"]}
    assert site.get("/api/v1/policies", **asking, **known).status == 304
    for path in "/metrics", "/metrics?endpoints=0", "/%6detrics", "//metrics", "/x/../metrics":
        assert site.get(path).status == 404, path
    cli.run("check", HOST, **site.through).expect(0)  # its card, and /mcp with its check of Host


def check_the_private_side(site, folder):
    metrics = urllib3.request("GET", f"http://127.0.0.1:{site.serve_port}/metrics").data.decode()
    assert metrics.count("cardprobe_endpoint_up{") == 2
    run("promtool", "check", "metrics", input=metrics)
    services = json.loads(shipped.compose_config(folder, FILLED_IN).stdout)["services"]
    _, _, *arguments = services["serve"]["healthcheck"]["test"]
    run(sys.executable, *map(site.move, arguments))
