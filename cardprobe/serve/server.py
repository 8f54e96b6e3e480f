"""Listens, and runs the app until it is told to stop."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from cardprobe.core.errors import InputError
from cardprobe.engine.storage.database import open_read_only
from cardprobe.engine.storage.ledger import SCHEMA, cannot_use, read_ledger
from cardprobe.engine.terminal import say
from cardprobe.serve.app import make_app
from cardprobe.serve.registry.listing import keep_judged
from cardprobe.serve.routes.metrics import exposition
from cardprobe.serve.site import Site

_GRACE_SECONDS = 5
_POLL_SECONDS = 0.25


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise InputError(f"can't listen on {host} port {port}: {cause}") from None
    # Connections inherit this. Without it a short body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(site: Site) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(site),
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def run(site: Site, listener: socket.socket) -> None:
    server, address, stop = make_server(site), address_of(listener), threading.Event()
    # uvicorn raises the signal again once it has stopped, and these then take it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))

    def open_up() -> None:
        # Masking every URL would double the first scrape. If this fails, that scrape says why.
        with suppress(Exception):
            exposition(site)
        say(f"Serving the directory at {address}/ until Ctrl-C.")
        if site.offers:
            threading.Thread(target=keep_judged, args=(site.offers, stop)).start()

    def wait() -> None:
        assert site.config.db
        say(f"Waiting for a ledger at {site.config.db}. Until then {address}/ answers 503.")
        try:
            while not is_made(site.config.db):
                if stop.wait(_POLL_SECONDS):
                    return
            read_ledger(site.config.db).close()
        except Exception:
            server.should_exit = True
            raise
        site.waiting = False
        open_up()

    with ThreadPoolExecutor(1) as pool:
        try:
            if not (waiting := pool.submit(wait) if site.waiting else None):
                open_up()
            server.run([listener])
        finally:
            stop.set()
    if waiting:
        waiting.result()  # raises if the file turned out to be no ledger


def is_made(ledger: Path) -> bool:
    """Whether the file has its tables, which come all at once. Any other database is refused."""
    try:
        if not ledger.stat().st_size:  # a reader now could keep its maker from locking it
            return False
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(cannot_use(ledger, error)) from None
    with closing(open_read_only(ledger, SCHEMA)[0]) as db:
        return bool(db.execute("SELECT 1 FROM sqlite_master").fetchone())
