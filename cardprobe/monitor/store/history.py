"""Records a probe: its observation, the events that it makes and the next due time, all or none."""

import json
import sqlite3
from dataclasses import asdict
from typing import Any

from cardprobe.clients.kinds import Defect
from cardprobe.core.jsontext import Json
from cardprobe.core.urls import parse_url
from cardprobe.engine.politeness.optout import endpoint_key
from cardprobe.engine.storage.database import pack, transaction, unpack
from cardprobe.engine.storage.erasure import cover, forget, has_opted_out
from cardprobe.engine.storage.host_rules import stay_away
from cardprobe.monitor import schedule
from cardprobe.monitor.changes.baseline import advance
from cardprobe.monitor.changes.hidden import new_in_tools
from cardprobe.monitor.events import Change, Event, ToolDetails
from cardprobe.monitor.observation import Observation, kept_of, observe, public_id
from cardprobe.monitor.probe import ProbeResult, asked_to_stay_away, discovery_failed
from cardprobe.monitor.standing import Sighting, Standing, state_details, with_revision, with_state
from cardprobe.monitor.store.baselines import first_baseline, read_baseline, store_baseline
from cardprobe.monitor.store.crowding import weight_of
from cardprobe.monitor.store.events import add_event
from cardprobe.monitor.store.observations import add_observation
from cardprobe.monitor.surface import Surface, compare, surface_of
from cardprobe.protocol.record import EndpointLine, LiveReading
from cardprobe.protocol.states import Reason, State


class History:
    def __init__(
        self,
        db: sqlite3.Connection,
        vantage: int,
        *,
        has_webhook: bool = False,
        rounds: bool = False,
    ) -> None:
        """`rounds` is for `--once`: cron sets the pace, so every probe weighs the same."""
        self._db, self._vantage, self._has_webhook, self._rounds = db, vantage, has_webhook, rounds

    def record(self, endpoint: int, result: ProbeResult, requests: int, now: float) -> list[Event]:
        """Stores one probe, and returns the events that it caused."""
        with transaction(self._db):
            line = result.line
            self._note_target(endpoint, line["target"])
            query = "SELECT public_id, host, tier, standing FROM endpoints WHERE id = ?"
            key, host, tier, stored = self._db.execute(query, (endpoint,)).fetchone()
            interval = schedule.interval_for(tier or schedule.DEFAULT_TIER, result.cost)
            due = schedule.next_slot(key, interval, now)
            if has_opted_out(self._db, endpoint):  # since the probe began
                forget(self._db, endpoint)
                return []
            if (line["target"] or line)["reason"] == Reason.OPTED_OUT:  # with no entry here
                forget(self._db, endpoint)
                self._update(endpoint, state=State.SKIPPED, reason=Reason.OPTED_OUT, due=due)
                return []
            if away := asked_to_stay_away(line):
                stay_away(self._db, host, now + away)
            observation = self._observe(endpoint, line, requests, now, interval)
            before = _standing_of(stored)
            standing, events, in_doubt = self._apply(endpoint, before, observation, result)
            if in_doubt:
                due = now + schedule.SECOND_LOOK_SECONDS
            shortcut = None if standing.doubted_revision else result.shortcut
            self._update(
                endpoint,
                interval=interval if tier else None,
                due=due,
                standing=json.dumps(asdict(standing)),
                shortcut=json.dumps(asdict(shortcut)) if shortcut else None,
            )
            return events

    def _note_target(self, endpoint: int, target: LiveReading | None) -> None:
        """A redirect's history is that of its target, so it shares its opt-out and its budget."""
        parsed = parse_url(target["url"]) if target else None
        self._update(endpoint, redirects_to=parsed and public_id(parsed.url))
        if parsed:
            cover(self._db, endpoint, [endpoint_key(parsed)])

    def _observe(
        self, endpoint: int, line: EndpointLine, requests: int, now: float, interval: int
    ) -> Observation:
        at = round(now * 1000)
        previous = self._db.execute(
            "SELECT at FROM observations WHERE endpoint = ? AND at <= ? AND vantage = ?"
            " ORDER BY at DESC LIMIT 1",
            (endpoint, at, self._vantage),
        ).fetchone()
        gap = round((at - previous[0]) / 1000) if previous else interval
        covers, weight = min(interval, gap), schedule.DEFAULT_TIER * 60
        if not self._rounds:
            weight = weight_of(self._db, endpoint, gap, interval)
        observation = observe(line, at + (previous == (at,)), requests, covers, weight)
        add_observation(self._db, endpoint, self._vantage, observation)
        return observation

    def _apply(
        self, endpoint: int, before: Standing, observation: Observation, result: ProbeResult
    ) -> tuple[Standing, list[Event], bool]:
        """Returns the new standing, the events, and whether a second look is wanted soon."""
        line = result.line
        kept, server = kept_of(line), line["target"] or line
        standing, left = with_state(before, observation)
        # A server that refuses the handshake may name other revisions than it would speak.
        revision = server["revision"] if server["state"] == State.OPEN else None
        standing, revised = with_revision(standing, revision, discovery_failed(line))
        changes: list[Change] = []
        if left and standing.confirmed:
            changes.append(("state_changed", state_details(left, standing.confirmed, kept)))
        if revised:
            changes.append(("revision_changed", revised))
        of_tools, hidden = self._compare_tools(endpoint, server)
        if of_tools:
            changes.append(("tools_changed", of_tools))
        stored = read_baseline(self._db, endpoint)
        known, now = stored or first_baseline(self._db, endpoint), observation.at / 1000
        baseline, others = advance(
            known, result, standing, now, revised=bool(revised), hidden_in_tools=hidden
        )
        if baseline != stored:
            store_baseline(self._db, endpoint, baseline)
        self._set_latest(endpoint, standing, observation, kept)
        events = [self._add_event(endpoint, observation.at, c, kept) for c in changes + others]
        doubts_state = standing.pending is not None and before.pending is None
        return standing, events, doubts_state or (baseline.doubts_proof and not known.doubts_proof)

    def _compare_tools(
        self, endpoint: int, server: LiveReading
    ) -> tuple[ToolDetails | None, list[Defect]]:
        """Stores the tools. Returns how they changed, and their new hidden instructions."""
        query = "SELECT digest FROM surfaces WHERE endpoint = ? AND own"
        stored = self._db.execute(query, (endpoint,)).fetchone()
        if server["tools_digest"] and stored == (server["tools_digest"],):
            return None, []
        if (seen := surface_of(server)) is None:
            return None, []
        surface, change, hidden = seen, None, []
        if stored:
            query = "SELECT tools, whole FROM surfaces WHERE endpoint = ?"
            tools, whole = self._db.execute(query, (endpoint,)).fetchone()
            known = Surface(unpack(tools), bool(whole), stored[0])
            surface, change = compare(known, seen)
            hidden = list(new_in_tools(known, seen)) if change else []
        self._db.execute(
            "INSERT OR REPLACE INTO surfaces VALUES (?, 1, ?, ?, ?)",
            (endpoint, surface.whole, surface.digest, pack(surface.tools)),
        )
        return change, hidden

    def _set_latest(self, endpoint: int, standing: Standing, seen: Observation, kept: Json) -> None:
        server = kept["target"] or kept
        self._db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?)", (endpoint, pack(kept)))
        self._update(
            endpoint,
            at=seen.at,
            vantage=self._vantage,
            state=seen.reason.state,
            reason=seen.reason,
            up=seen.up,
            alive=seen.alive,
            latency_ms=seen.latency_ms,
            unconfirmed=seen.up is not None and standing.pending is not None,
            since=standing.confirmed and standing.confirmed.at,
            revision=standing.revision if standing.doubted_revision else server["revision"],
            **({"server_name": server["server_name"]} if server["server_name"] else {}),
            **({"alive_at": seen.at} if seen.alive else {}),
        )

    def _add_event(self, endpoint: int, at: int, change: Change, kept: Json) -> Event:
        exchanges = kept["exchanges"] if change[0] == "state_changed" else None
        return add_event(
            self._db, endpoint, at, self._vantage, change, exchanges, for_webhook=self._has_webhook
        )

    def _update(self, endpoint: int, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        query = f"UPDATE endpoints SET {assignments} WHERE id = :id"
        self._db.execute(query, columns | {"id": endpoint})


def _standing_of(stored: str | None) -> Standing:
    fields = json.loads(stored) if stored else {}
    confirmed, pending = (fields.get(n) and Sighting(**fields[n]) for n in ("confirmed", "pending"))
    return Standing(confirmed, pending, fields.get("revision"), fields.get("doubted_revision"))
