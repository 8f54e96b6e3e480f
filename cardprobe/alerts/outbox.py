"""The messages that are ready for one destination, until it has taken them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cardprobe.alerts.messages import EVENTS_SHOWN, gravity
from cardprobe.alerts.model import Alert, Topic
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.erasure import optout_params
from cardprobe.monitor.events import Event
from cardprobe.monitor.store.events import SELECT_EVENTS, event_line

STRIKES = 3
"""A message is given up after failing this often while later ones get through."""

_THESE = "destination = ? AND message IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Queued:
    id: int
    alert: Alert
    key: str
    """The same for the messages of one incident."""
    suspect: bool
    """It has failed where another has not."""

    @property
    def ends_incident(self) -> bool:
        return self.alert.topic in (Topic.BACK, Topic.HOST_BACK)


class Outbox:
    def __init__(self, db: sqlite3.Connection, destination: int) -> None:
        self._db, self._id = db, destination
        query = "SELECT lower(hex(substr(salt, 1, 4))) FROM destinations WHERE id = ?"
        self._ledger_mark = db.execute(query, (destination,)).fetchone()[0]

    def add(self, alert: Alert) -> None:
        """Call it while the events are still held. One that an opt-out has erased is left out."""
        query = "SELECT coalesce(max(message), 0) + 1 FROM outbox WHERE destination = ?"
        (message,) = self._db.execute(query, (self._id,)).fetchone()
        about = message, alert.topic, alert.incident, alert.probed, alert.watched
        self._db.executemany(
            "INSERT INTO outbox (destination, seq, endpoint, message, topic, incident, probed,"
            " watched) SELECT destination, seq, endpoint, ?, ?, ?, ?, ? FROM alert_events"
            " WHERE destination = ? AND seq = ?",
            [(*about, self._id, seq) for seq in alert.seqs],
        )

    def queued(self) -> list[Queued]:
        """Oldest first."""
        rows = self._db.execute(
            "SELECT message, topic, json_group_array(seq), incident, probed, watched,"
            " overtaken OR strikes FROM outbox WHERE destination = ? GROUP BY 1 ORDER BY 1",
            (self._id,),
        )
        queue = []
        for message, topic, seqs, incident, probed, watched, suspect in rows.fetchall():
            alert = Alert(Topic(topic), tuple(sorted(json.loads(seqs))), incident, probed, watched)
            key = f"cardprobe-{self._ledger_mark}-{incident or alert.seqs[0]}"
            queue.append(Queued(message, alert, key, bool(suspect)))
        return queue

    def events(self, alert: Alert, file_optouts: Iterable[str]) -> list[Event]:
        """The first few of an alert's events, without any that has opted out."""
        query = (
            f"{SELECT_EVENTS} AND seq IN (SELECT value FROM json_each(:seqs))"
            f" ORDER BY seq LIMIT {EVENTS_SHOWN}"
        )
        values = {"seqs": json.dumps(alert.seqs)} | optout_params(file_optouts)
        return [event_line(row) for row in self._db.execute(query, values).fetchall()]

    def gravest_first(self, messages: Sequence[Queued]) -> list[Queued]:
        """The newest first among equals. An outage that another of them ends comes last."""
        query = (
            "SELECT message, kind, iif(kind = 'clients_changed', json_extract(details, '$.to'), '')"
            f" FROM outbox JOIN events USING (seq) WHERE {_THESE}"
        )
        events = defaultdict(list)
        for message, kind, to in self._db.execute(query, self._these(messages)).fetchall():
            events[message].append((kind, to))
        ended_by = {message.key: message.id for message in messages if message.ends_incident}
        return sorted(
            messages,
            key=lambda m: (
                m.id >= ended_by.get(m.key, 0),
                gravity(m.alert.topic, events[m.id]),
                m.id,
            ),
            reverse=True,
        )

    def remove(self, messages: Sequence[Queued]) -> None:
        self._db.execute(f"DELETE FROM outbox WHERE {_THESE}", self._these(messages))

    def delivered(self, messages: Sequence[Queued]) -> None:
        with transaction(self._db):
            self.remove(messages)
            self._db.execute(
                "UPDATE outbox SET overtaken = 1 WHERE destination = ? AND tries", (self._id,)
            )
            self._db.execute(
                "UPDATE destinations SET failing_since = NULL, cause = NULL WHERE id = ?",
                (self._id,),
            )

    def failed(self, messages: Sequence[Queued], *, rejected: bool, blameless: bool) -> bool:
        """Notes a try, and returns whether that has given the message up."""
        these = self._these(messages)
        with transaction(self._db):
            # Only a rejection stays a sign against the message. Other faults may be a new outage.
            self._db.execute(
                "UPDATE outbox SET tries = tries + 1, strikes = strikes + (overtaken AND NOT ?),"
                f" overtaken = overtaken AND ? WHERE {_THESE}",
                (blameless, rejected, *these),
            )
            query = f"DELETE FROM outbox WHERE {_THESE} AND strikes >= {STRIKES}"
            return self._db.execute(query, these).rowcount > 0

    def note_failing(self, cause: str, now: float) -> float:
        """Returns when the destination began to fail."""
        query = (
            "UPDATE destinations SET cause = ?, failing_since = coalesce(failing_since, ?)"
            " WHERE id = ? RETURNING failing_since"
        )
        return float(self._db.execute(query, (cause, now, self._id)).fetchall()[0][0])

    def _these(self, messages: Sequence[Queued]) -> tuple[int, str]:
        return self._id, json.dumps([message.id for message in messages])
