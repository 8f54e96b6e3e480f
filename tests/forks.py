"""Starts commands as forks of a process that has the code loaded: imports are most of a short run.

Each is still a process of its own. Run as a script, this is the parent of them all: it takes a
request a line, and ends with its standard input. The install tests start commands from cold.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

LIBRARIES = (
    *("scrapy.cmdline", "scrapy.extensions.feedexport", "scrapy.core.engine", "twisted.web.http"),
    *("twisted.names.dns", "typer", "rich.table", "jinja2", "pycurl", "trustme", "h11", "uvloop"),
    *("filelock", "tldextract", "requests", "protego", "scrapy.exporters", "aiodns"),
    *("jsonschema_rs", "rapidfuzz.distance", "confusable_homoglyphs.confusables", "spellchecker"),
    *("scrapy.extensions.remote_control", "scrapy.extensions.telnet", "scrapy.core.downloader"),
    *("rich.console", "cardprobe.cli", "cardprobe.engine.crawl.launch"),
)
PACKAGES = (
    *("scrapy.commands", "cardprobe.study.spiders", "cardprobe.monitor.spiders"),
    *("cardprobe.census.spiders", "cardprobe.study.report", "cardprobe.engine.crawl"),
)


class Fork:
    """As much of Popen as the tests use."""

    def __init__(self, module, arguments, env, cwd, out, err):
        self._status, self.returncode = out.with_suffix(".status"), None
        self._status.unlink(missing_ok=True)
        request = module, arguments, env, *map(str, (cwd, out, err, self._status))
        print(json.dumps(request), file=_parent().stdin, flush=True)
        self.pid = int(_parent().stdout.readline())

    def poll(self):
        if self.returncode is None and self._status.is_symlink():
            self.returncode = int(self._status.readlink().name)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        deadline = time.monotonic() + 60
        while self.poll() is None:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return self.returncode


@cache
def _parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, __file__], **pipes)
    atexit.register(parent.communicate)
    return parent


def _serve():
    """Returns only in a fork, with its request, or with None at the end."""
    statuses = {}

    def reap(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                # A link is made whole or not at all.
                Path(statuses.pop(ended[0])).symlink_to(str(os.waitstatus_to_exitcode(ended[1])))

    signal.signal(signal.SIGCHLD, reap)
    for line in sys.stdin:
        *request, status = json.loads(line)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        pid = os.fork()
        statuses[pid] = status
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        if pid == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return request
        print(pid, flush=True)
    return None


def _become(module, arguments, env, cwd, out, err):
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(opened := os.open(path, os.O_RDWR), number)
        os.close(opened)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in env
    sys.path[0], sys.argv[1:] = cwd, arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    for library in LIBRARIES:
        importlib.import_module(library)
    for package in PACKAGES:
        for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
            importlib.import_module(f"{package}.{found.name}")
    importlib.import_module("cardprobe.core.urls").registrable_domain("example.org")
    gc.freeze()
    if forked := _serve():
        _become(*forked)
