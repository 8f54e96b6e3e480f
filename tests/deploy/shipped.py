"""Reads the shipped deployment files: what each service runs, and with which environment."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

from tests.harness import ROOT

DEPLOY = ROOT / "deploy"
UNITS = DEPLOY / "systemd"
SERVICES = ("proxy", "serve", "watch", "harvest")
HOST = "status.example"
# With the characters that Compose or a shell might take for their own.
SECRETS = {
    "CARDPROBE_NOTIFY": "json://127.0.0.1:1/s3cr3t$HOME?a=b&c=%23d",
    "CARDPROBE_WEBHOOK_URL": "https://hooks.example/s3cr3t",
    "CARDPROBE_GITHUB_TOKEN": "s3cr3t",
}
FILLED_IN = {"CARDPROBE_BASE_URL": f"https://{HOST}", "CARDPROBE_CONTACT": "me@ops.example"}


@dataclass
class Service:
    command: list[str]
    env: dict[str, str]


def run(*command, code=0, **options):
    assert shutil.which(command[0]), f"these tests need {command[0]}"
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def env_file(settings):
    """The example, with these values filled in."""
    text = (DEPLOY / "cardprobe.env.example").read_text()
    for name, value in settings.items():
        text, found = re.subn(rf"(?m)^{name}='.*'$", f"{name}='{value}'", text)
        assert found == 1, name
    return text


def assignments(*texts):
    return dict(word.split("=", 1) for text in texts for word in shlex.split(text, comments=True))


def instructions(name):
    """The arguments of each such instruction of the Dockerfile."""
    return re.findall(rf"(?m)^{name} (.*)", (ROOT / "Dockerfile").read_text().replace("\\\n", ""))


def compose_config(folder, settings, code=0):
    copy = shutil.copytree(DEPLOY, folder / "deploy", dirs_exist_ok=True)
    (copy / ".env").write_text(env_file(settings))
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    env = {name: value for name, value in os.environ.items() if name not in settings}
    return run(*compose, "config", "--format", "json", cwd=copy, env=env, code=code)


def from_compose(folder, settings):
    # `config` writes a literal $ as $$.
    services = json.loads(compose_config(folder, settings).stdout.replace("$$", "$"))["services"]
    proxy = services.pop("proxy")
    mounted = proxy["volumes"][0]["target"]  # where the image's own command looks
    found = {"proxy": Service(["caddy", "run", "--config", mounted], proxy["environment"])}
    for name, service in services.items():
        entrypoint = service.get("entrypoint") or json.loads(instructions("ENTRYPOINT")[0])
        env = assignments(*instructions("ENV")) | service["environment"]
        found[name] = Service(entrypoint + (service.get("command") or []), env)
    return found


def directives(service, name):
    files = UNITS / f"cardprobe-{service}.service", UNITS / "cardprobe-.service.d/common.conf"
    return re.findall(rf"(?m)^{name}=(.*)", "".join(file.read_text() for file in files))


def from_units(_folder, settings):
    found = {}
    for name in SERVICES:
        assert directives(name, "EnvironmentFile") == ["/etc/cardprobe/cardprobe.env"]
        env = assignments(*directives(name, "Environment"), env_file(settings))
        for unset in " ".join(directives(name, "UnsetEnvironment")).split():
            del env[unset]
        [command] = directives(name, "ExecStart")
        found[name] = Service(shlex.split(command), env)
    return found


def confined_proxy(folder, env, port, pem):
    """Writes the Caddyfile as JSON that listens on loopback, with the certificate in `pem`.

    Caddy then has no issuer of any kind: it contacts nobody, and installs no root.
    """
    adapted = run("caddy", "adapt", "--config", DEPLOY / "Caddyfile", env=env)
    assert "warn" not in adapted.stderr.lower(), adapted.stderr
    config = json.loads(adapted.stdout)
    assert (config["admin"]["disabled"], list(config["apps"])) == (True, ["http"])
    [server] = config["apps"]["http"]["servers"].values()
    assert server["listen"] == [":443"]
    server["listen"] = [f"127.0.0.1:{port}"]
    server |= {"automatic_https": {"disable": True}, "tls_connection_policies": [{}]}
    config["apps"]["tls"] = {
        "certificates": {"load_files": [{"certificate": str(pem), "key": str(pem)}]},
        "disable_ocsp_stapling": True,
    }
    (path := folder / "caddy.json").write_text(json.dumps(config))
    run("caddy", "validate", "--config", path, env=env)
    return path
