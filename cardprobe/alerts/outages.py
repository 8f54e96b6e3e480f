"""Decides when a host's outages and recoveries are told, and which share a message.

Endpoints are probed at different times, so before one is announced a few of its neighbours are
probed at once, as witnesses. The outages of one message are an *incident*. If a whole host is
down, its other endpoints join the incident in silence as they fail.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cardprobe.alerts.model import Alert, Held, Host, Plan, Rules, Topic

WITNESSES = 4
LONGEST_WAIT_SECONDS = 120


class Outages:
    """Adds its decisions to `plan`. Give it each endpoint's events, then call `decide`."""

    def __init__(self, host: Host, rules: Rules, now: float, plan: Plan, *, final: bool) -> None:
        self._host, self._rules, self._now, self._plan, self._final = host, rules, now, plan, final
        self._readings = host.readings
        self._untold: list[Held] = []
        self._incidents: dict[int, list[Held]] = defaultdict(list)
        self._recoveries: dict[int, Held] = {}

    def in_window(self, event: Held, moment: float) -> bool:
        return any(w.covers(self._host.name, event.url, moment) for w in self._rules.windows)

    def take(self, events: Sequence[Held]) -> list[Held]:
        """Takes an endpoint's outage and recovery, and returns its other changes."""
        outage: Held | None = None
        recovery: Held | None = None
        changes, done = [], self._plan.done
        for event in events:
            if event.was_up and event.is_up:
                changes.append(event)
            elif event.was_up == event.is_up or event.endpoint not in self._readings:
                done.append(event.seq)
            elif event.was_up and recovery:  # down again before its recovery was told
                done += [recovery.seq, event.seq]
                recovery = None
            elif event.was_up:
                done += [outage.seq] if outage else []
                outage = event
            elif outage and outage.incident:
                recovery = event
            else:
                if outage and outage.details["from"] != event.details["to"]:
                    changes.append(event)  # as when a server comes back with a lock on
                else:
                    done.append(event.seq)
                done += [outage.seq] if outage else []
                outage = None
        if outage:
            (self._incidents[outage.incident] if outage.incident else self._untold).append(outage)
        if recovery and not self.in_window(recovery, self._now):
            self._recoveries[recovery.endpoint] = recovery
        return changes

    def decide(self) -> None:
        for incident, members in self._incidents.items():
            if (told_at := members[0].host_down_at) is not None:
                self._join(incident, members, told_at)
            self._recover(incident, members)
        self._announce()

    def _join(self, incident: int, members: list[Held], told_at: float) -> None:
        for outage in self._untold:
            if max(outage.last_up, outage.not_before) <= told_at:
                members.append(replace(outage, incident=incident, host_down_at=told_at))
                self._plan.changed.append(members[-1])
        joined = {member.seq for member in members}
        self._untold = [outage for outage in self._untold if outage.seq not in joined]

    def _announce(self) -> None:
        ripe_at = {outage.seq: at for outage in self._untold if (at := self._ripe_at(outage))}
        ripe = [outage for outage in self._untold if outage.seq in ripe_at]
        self._plan.probe_now += [
            outage.endpoint
            for outage in self._untold
            if self.in_window(outage, self._readings[outage.endpoint].at)
            and not self.in_window(outage, self._now)
        ]
        if not ripe:
            return
        since = min(max(outage.since, outage.not_before) for outage in ripe)
        untold = {outage.endpoint for outage in self._untold}
        # One that has long been down says nothing about the host.
        peers = {
            endpoint: reading
            for endpoint, reading in self._readings.items()
            if reading.up is not False or reading.unconfirmed or endpoint in untold
        }
        seen = {endpoint: reading.up for endpoint, reading in peers.items() if reading.at >= since}
        answers = any(seen.values())
        stale = [endpoint for endpoint in peers if endpoint not in seen]
        if not answers and self._waits(len(seen), stale, min(ripe_at.values())):
            return
        failed = {endpoint for endpoint, up in seen.items() if up is False}
        whole = not answers and len(failed) > 1
        told = [o for o in self._untold if o.seq in ripe_at or (whole and o.endpoint in failed)]
        seqs = tuple(outage.seq for outage in told)
        topic, told_at = (Topic.HOST_DOWN, self._now) if whole else (Topic.DOWN, None)
        self._plan.alerts.append(Alert(topic, seqs, seqs[0], len(failed), len(self._readings)))
        self._plan.changed += [replace(o, incident=seqs[0], host_down_at=told_at) for o in told]

    def _ripe_at(self, outage: Held) -> float | None:
        """The time of the failure that makes it worth telling, if it has come."""
        if self._readings[outage.endpoint].up:
            return None
        enough = outage.failures[self._rules.failures - 1 :]
        counted = (
            at for at in enough if at >= outage.not_before and not self.in_window(outage, at)
        )
        return next(counted, None)

    def _recover(self, incident: int, members: list[Held]) -> None:
        over = [member for member in members if member.endpoint in self._recoveries]
        if not over:
            return
        recoveries = [self._recoveries[member.endpoint] for member in over]
        since = min(recovery.since for recovery in recoveries)
        rest = [member for member in members if member.endpoint not in self._recoveries]
        readings = {member.endpoint: self._readings[member.endpoint] for member in rest}
        seen = [reading.up for reading in readings.values() if reading.at >= since]
        stale = [endpoint for endpoint, reading in readings.items() if reading.at < since]
        if self._waits(len(over) + len(seen), stale, min(r.at for r in recoveries)):
            return
        back = len(over) + seen.count(True)
        if rest and (back == 1 or back <= seen.count(False)):
            topic = Topic.PARTLY_BACK
        else:
            topic = Topic.BACK if members[0].host_down_at is None else Topic.HOST_BACK
            # The rest are taken to be back. One that fails again is announced on its own.
            self._plan.changed += [
                replace(member, incident=None, host_down_at=None, not_before=since)
                for member in rest
            ]
        seqs = tuple(recovery.seq for recovery in recoveries)
        self._plan.alerts.append(Alert(topic, seqs, incident, back, len(self._readings)))
        self._plan.done += [*seqs, *(member.seq for member in over)]

    def _waits(self, seen: int, stale: list[int], since: float) -> bool:
        """Asks for witnesses, unless there are enough or the wait is over."""
        wanted = stale[: max(0, WITNESSES + 1 - seen)]
        if self._final or abs(self._now - since) >= LONGEST_WAIT_SECONDS:
            return False
        self._plan.probe_now += wanted
        return bool(wanted)
