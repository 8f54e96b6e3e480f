"""The monitor with a real ledger, and replies made by hand so that any of them can fail."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from cardprobe.core.urls import parse_url
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.monitor.events import Event
from cardprobe.monitor.probe import probe
from cardprobe.monitor.store.history import History
from cardprobe.monitor.store.vantages import own_vantage
from cardprobe.monitor.store.watchlist import Watchlist
from tests.protocol.fakes import URL, http

EVENTS = TypeAdapter(list[Event])
OLD_KINDS = ("state_changed", "revision_changed", "tools_changed")


class Monitor:
    def __init__(self, ledger, url=URL):
        self.db, self.now = ledger.db, 1.8e9
        self.list, self.sent = Watchlist(self.db), []
        self.list.add({parse_url(url): []}, None)
        query = "SELECT id FROM endpoints WHERE url = ?"
        (self.id,) = self.db.execute(query, (url,)).fetchone()
        self._history = History(self.db, own_vantage(self.db, None))

    def probe(self, script, later=1800, faults=None, allowance=None):
        """Returns its events but those of OLD_KINDS. `faults` replace replies, by their number."""
        self.now += later
        job = self.list.take(self.id, self.now)
        conversation = probe(replace(job, allowance=allowance or job.allowance))
        reply, self.sent = None, []
        try:
            while True:
                request = conversation.send(reply)
                reply = self._answer(script, request, (faults or {}).get(len(self.sent)))
        except StopIteration as done:
            events = self._history.record(self.id, done.value, len(self.sent), self.now)
        assert EVENTS.validate_python(events, strict=True) == events
        return [event for event in events if event["kind"] not in OLD_KINDS]

    def play(self, *scripts, later=1800):
        return [self.probe(script, later) for script in scripts]

    def _answer(self, script, request, fault):
        message = json.loads(request.body or "{}")
        self.sent.append(step := message.get("method", request.method))
        if callable(script):
            reply = script(request)
        else:
            keys = (key for key in (request.url, step, request.method) if key in script)
            reply = script.get(next(keys, None), http(404))
        if isinstance(reply, list):
            reply = reply[min(self.sent.count(step), len(reply)) - 1]
        reply = fault or reply
        body = reply.body.replace(b'"$ID"', json.dumps(message.get("id")).encode())
        return replace(reply, body=body, at=self.now + len(self.sent) / 100)


@pytest.fixture
def new_monitor(tmp_path):
    with closing(Ledger(tmp_path / "ledger.sqlite")) as ledger:
        yield lambda url=URL: Monitor(ledger, url)


@pytest.fixture
def monitor(new_monitor):
    return new_monitor()
