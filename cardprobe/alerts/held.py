"""The events that wait for a decision at one destination, and what the deciding needs to know."""

import json
import sqlite3
from dataclasses import replace
from typing import Any

from cardprobe.alerts.model import Held, Host, Plan, Reading, Rules
from cardprobe.alerts.quiet import repeated_warnings, screen
from cardprobe.core.text import epoch_of
from cardprobe.engine.storage.database import transaction
from cardprobe.protocol.states import State, is_door

_OWN_PROBES = "FROM observations JOIN vantages ON id = vantage WHERE own AND endpoint = ?"


class HeldEvents:
    def __init__(self, db: sqlite3.Connection, destination: int) -> None:
        self._db, self._id = db, destination
        self._hurried: dict[int, float] = {}

    def undecided(self) -> dict[str, list[int]]:
        """The endpoints with an event that is undecided, by host, the oldest first."""
        query = (
            "SELECT host, json_group_array(id) FROM alert_events JOIN endpoints ON id = endpoint"
            " WHERE destination = ? AND incident IS NULL GROUP BY host ORDER BY min(seq)"
        )
        return {host: json.loads(ids) for host, ids in self._db.execute(query, (self._id,))}

    def host(self, name: str, undecided: list[int], rules: Rules) -> Host:
        """Returns a host's events that pass the screen, with its endpoints' latest readings."""
        self._db.execute("BEGIN")  # one snapshot, and no lock that a probe would wait for
        try:
            readings = self._readings(name)
            rows = self._db.execute(
                "SELECT screened, seq, id, url, kind, events.at / 1000.0, details, not_before,"
                " incident, host_down_at"
                " FROM alert_events AS held INDEXED BY alert_events_endpoint"
                " JOIN events USING (seq) JOIN endpoints ON id = held.endpoint"
                " WHERE destination = ? AND held.endpoint IN (SELECT value FROM json_each(?))"
                " ORDER BY seq",
                (self._id, json.dumps([*readings, *undecided])),
            ).fetchall()
            held = [self._held(*row[1:]) for row in rows]
        finally:
            self._db.execute("COMMIT")
        new = [event for event, (screened, *_) in zip(held, rows, strict=True) if not screened]
        dropped = self._screen(name, new, rules) if new else set()
        return Host(name, [event for event in held if event.seq not in dropped], readings)

    def apply(self, plan: Plan) -> None:
        self._db.executemany(
            "UPDATE alert_events SET incident = ?, host_down_at = ?, not_before = ?"
            " WHERE destination = ? AND seq = ?",
            [(e.incident, e.host_down_at, e.not_before, self._id, e.seq) for e in plan.changed],
        )
        self._delete(plan.done)

    def hurry(self, endpoint: int, last_probe: float, now: float) -> None:
        """Makes it due, but only once: its budget or a fault of ours may have put it off."""
        if self._hurried.get(endpoint) != last_probe:
            self._hurried[endpoint] = last_probe
            self._db.execute("UPDATE endpoints SET due = min(due, ?) WHERE id = ?", (now, endpoint))

    def _readings(self, host: str) -> dict[int, Reading]:
        query = (
            "SELECT id, at / 1000.0, up, unconfirmed FROM endpoints"
            " WHERE host = ? AND tier IS NOT NULL AND standing IS NOT NULL ORDER BY +due"
        )
        return {
            endpoint: Reading(at, None if up is None else bool(up), bool(unconfirmed))
            for endpoint, at, up, unconfirmed in self._db.execute(query, (host,))
        }

    def _held(
        self, seq: int, endpoint: int, url: str, kind: str, at: float, stored: str, *rest: Any
    ) -> Held:
        details = json.loads(stored)
        event = Held(seq, endpoint, url, kind, at, details, *rest)
        if kind != "state_changed":
            return event
        since = epoch_of(details["since"])
        if event.incident:
            return replace(event, since=since, is_up=False)
        since_ms = round(since * 1000)
        query = f"SELECT at / 1000.0 {_OWN_PROBES} AND at >= ? AND NOT up ORDER BY at"
        failures = [failed for (failed,) in self._db.execute(query, (endpoint, since_ms))]
        query = f"SELECT at / 1000.0, up {_OWN_PROBES} AND at < ? AND up >= ? ORDER BY at DESC"
        last_up, _ = self._db.execute(query, (endpoint, since_ms, 1)).fetchone() or (0, 0)
        was_up = is_door(details["from"], None)
        if details["from"] == State.MOVED:  # the event does not say what stood behind it
            was_up = bool(
                (self._db.execute(query, (endpoint, since_ms, 0)).fetchone() or (0, 1))[1]
            )
        is_up = is_door(details["to"], details["target_state"])
        return replace(
            event, since=since, was_up=was_up, is_up=is_up, failures=failures, last_up=last_up
        )

    def _screen(self, host: str, new: list[Held], rules: Rules) -> set[int]:
        """Looks once at each new event. Deletes those that are never told, and returns them."""
        dropped: set[int] = set()
        if any(event.kind == "certificate_expiring" for event in new):
            dropped = repeated_warnings(self._certificate_warnings(host)) & {e.seq for e in new}
        for event in new:
            key = {"id": self._id, "endpoint": event.endpoint, "seq": event.seq}
            stored = self._db.execute(
                "SELECT changes FROM alert_figures"
                " WHERE destination = :id AND endpoint = :endpoint",
                key,
            ).fetchone()
            passes, figures = screen(event, rules, json.loads(stored[0]) if stored else {})
            with transaction(self._db):
                update = (
                    "UPDATE alert_events SET screened = 1 WHERE destination = :id AND seq = :seq"
                )
                not_erased = self._db.execute(update, key).rowcount
                if not_erased and figures:
                    insert = (
                        "INSERT OR REPLACE INTO alert_figures VALUES (:endpoint, :id, :changes)"
                    )
                    self._db.execute(insert, key | {"changes": json.dumps(figures)})
                if not passes or event.seq in dropped:
                    dropped.add(event.seq)
                    self._delete([event.seq])
        return dropped

    def _certificate_warnings(self, host: str) -> list[tuple[int, str]]:
        query = (
            "SELECT seq, json_extract(details, '$.expires') FROM endpoints"
            " JOIN events ON endpoint = endpoints.id JOIN vantages ON vantages.id = events.vantage"
            " WHERE host = ? AND tier IS NOT NULL AND own AND kind = 'certificate_expiring'"
            " AND seq > (SELECT after_seq FROM destinations WHERE id = ?)"
        )
        return self._db.execute(query, (host, self._id)).fetchall()

    def _delete(self, seqs: list[int]) -> None:
        query = "DELETE FROM alert_events WHERE destination = ? AND seq = ?"
        self._db.executemany(query, [(self._id, seq) for seq in seqs])
