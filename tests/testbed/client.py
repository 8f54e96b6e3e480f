"""Clients for testing the testbed, independent of cardprobe's own network layer."""

import asyncio
import functools
import io
import json
from dataclasses import dataclass

import pycurl
import pytest_twisted
from twisted.internet.defer import Deferred


def in_asyncio_task(test):
    """pytest-twisted drives coroutines as Deferreds, which cannot await asyncio's futures."""

    @functools.wraps(test)
    async def run(*args, **kwargs):
        await Deferred.fromFuture(
            asyncio.ensure_future(asyncio.wait_for(test(*args, **kwargs), 30))
        )

    return pytest_twisted.ensureDeferred(run)


@dataclass
class Got:
    status: int
    head: str
    body: bytes
    error: int | None
    seconds: float

    @property
    def json(self):
        return json.loads(self.body)


def curl(port, ca_file, url, message=None, *, headers=(), method=None, timeout=10, handle=None):
    """Whatever the URL says, this connects to the given port on loopback."""
    handle = handle or pycurl.Curl()
    head, body, error = io.BytesIO(), io.BytesIO(), None
    options = {
        pycurl.URL: url,
        pycurl.PROXY: "",
        pycurl.CONNECT_TO: [f"::127.0.0.1:{port}"],
        pycurl.CAINFO: str(ca_file),
        pycurl.ACCEPT_ENCODING: "gzip",
        pycurl.HTTPHEADER: list(headers),
        pycurl.TIMEOUT_MS: int(timeout * 1000),
        pycurl.HEADERFUNCTION: head.write,
        pycurl.WRITEFUNCTION: body.write,
    }
    if message is not None:
        options[pycurl.POSTFIELDS] = json.dumps(message)
    if method:
        options[pycurl.CUSTOMREQUEST] = method
    for option, value in options.items():
        handle.setopt(option, value)
    try:
        handle.perform()
    except pycurl.error as failure:
        error = failure.args[0]
    status, seconds = handle.getinfo(pycurl.RESPONSE_CODE), handle.getinfo(pycurl.TOTAL_TIME)
    return Got(status, head.getvalue().decode(), body.getvalue(), error, seconds)


async def ask(bed, url, message=None, **options):
    return await asyncio.to_thread(curl, bed.port, bed.ca_file, url, message, **options)


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.005)
