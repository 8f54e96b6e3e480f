"""Real peers: servers on an official SDK, in a subprocess, over TLS on loopback."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import trustme

MODES = ("stateful", "stateless", "json", "auth", "sse")

APP = Path(__file__).with_name("sdk_app.py")


def python_app(python=sys.executable):
    # -P keeps this folder off the path, where a test package could shadow a library.
    return python, "-P", APP


class SdkServers:
    def __init__(self, process, ca_file):
        self.process = process
        self.ca_file = ca_file
        self.ports = self._read()

    def url(self, mode):
        return f"https://localhost:{self.ports[mode]}/{'sse' if mode == 'sse' else 'mcp'}"

    def open_sessions(self, mode):
        if mode not in self.ports:
            raise KeyError(mode)
        print(mode, file=self.process.stdin, flush=True)
        return self._read()

    def _read(self):
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"{self.process.args} exited with {self.process.wait()}")
        return json.loads(line)


@contextmanager
def sdk_servers(command=None, modes=MODES, ca=None):
    """One server per mode, named `sdk-<mode>`, with the tools `search` and `fetch`."""
    ca = ca or trustme.CA()
    with tempfile.TemporaryDirectory() as folder:
        ca_file, pem = Path(folder, "ca.pem"), Path(folder, "server.pem")
        ca.cert_pem.write_to_path(ca_file)
        ca.issue_cert("localhost", "127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        arguments = [*(command or python_app()), pem, *modes]
        with subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield SdkServers(process, ca_file)
            finally:
                process.kill()
