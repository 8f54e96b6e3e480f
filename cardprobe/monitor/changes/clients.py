"""Changes in the clients' verdicts that the server made, and not an outage or this program."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from cardprobe.clients import kinds
from cardprobe.clients.kinds import KINDS, Result
from cardprobe.clients.rules import Client, all_clients, rules_digest
from cardprobe.monitor.changes.seen import Seen
from cardprobe.monitor.events import ClientChange, ClientDetails, Flaw, flaw_of
from cardprobe.monitor.probe import Shortcut
from cardprobe.protocol.exchange import Step
from cardprobe.protocol.faltering import faltered_steps
from cardprobe.protocol.record import ClientVerdict, DefectFields
from cardprobe.protocol.states import Reason, State
from cardprobe.protocol.tools import Note

Verdicts = dict[str, ClientVerdict]

_MOST_OF_A_KIND = 5
_RANK: list[str] = list(Result)
_PASSING = (kinds.SLOW_HANDSHAKE.id, kinds.DISCOVER_DROPPED.id, kinds.HANDSHAKE_FAILED.id)
_CURSOR_LOOPS = {kinds.REPEATED_CURSOR.id, kinds.CIRCULAR_CURSOR.id}


class KnownClients(TypedDict):
    rules: str  # the digest of those that gave the verdicts
    open: Verdicts  # from when it was last open. A gate hides the tools, and repairs nothing
    gate: Verdicts | None  # None unless it is a gate now
    discovers: bool  # the server answered server/discover when that last did not falter
    held_since: float | None  # when a change that waits for fresher replies was first seen


def with_clients(
    known: KnownClients | None, seen: Seen, shortcut: Shortcut | None
) -> tuple[KnownClients | None, ClientDetails | None]:
    began = seen.exchanges[0].reply.at
    if known and seen.sign_in and seen.sign_in.next_get:  # a new search: something has changed
        return known | {"held_since": known["held_since"] or began}, None
    if not _is_complete(seen):
        return known, None
    is_gate = seen.server["state"] == State.GATED
    if known is None or known["rules"] != rules_digest():
        known = _blank(is_gate)
    faltered = _faltered(seen, shortcut)
    lost_discovery = known["discovers"] and Step.DISCOVER in faltered
    kept = dict((known["gate"] or {}) if is_gate else known["open"])
    changes = []
    for client, now in _firm_verdicts(seen, shortcut, faltered):
        if lost_discovery and all_clients()[client].discovers:
            continue
        before = _before(known, client, now, is_gate)
        kept[client] = _to_remember(kept.get(client), now)
        if before and (change := _change(client, before, now)):
            changes.append(change)
    held = known["held_since"]
    is_new_door = is_gate != (known["gate"] is not None)
    lacks_ipv4 = any(kinds.NO_IPV4.id in change["defects"] for change in changes)
    # A passing 401 looks like a lock, and a lost DNS answer like a host with no IPv4.
    needs_second_probe = (is_new_door or lacks_ipv4) and not held
    # A document may have moved to the very place whose 404 is remembered.
    is_stale = min(e.reply.at for e in seen.exchanges) < (held or began)
    if needs_second_probe or (changes and is_stale):
        return known | {"held_since": held or began}, None
    discovers = lost_discovery or seen.server["reason"] == Reason.DISCOVERED
    known = known | {"held_since": None, "discovers": discovers, "gate": kept if is_gate else None}
    return known if is_gate else known | {"open": kept}, _details(changes, seen.line["defects"])


def _blank(is_gate: bool) -> KnownClients:
    return {
        "rules": rules_digest(),
        "open": {},
        "gate": {} if is_gate else None,
        "discovers": False,
        "held_since": None,
    }


def _is_complete(seen: Seen) -> bool:
    """Whether the probe saw all that decides the verdicts: every tool, or the whole sign-in."""
    server, search = seen.server, seen.sign_in
    if server["state"] == State.OPEN:
        loops = any(defect["id"] in _CURSOR_LOOPS for defect in seen.line["defects"])
        return loops or server["tools_note"] in (None, Note.NOT_DECLARED)
    if search and (search.next_get or faltered_steps(search.gets)):
        return False
    return server["state"] == State.GATED


def _faltered(seen: Seen, shortcut: Shortcut | None) -> set[str]:
    """The steps that faltered now, or in the day's full conversation if they were left out now."""
    sent = {exchange.step.value for exchange in seen.exchanges}
    return faltered_steps(seen.exchanges) | (set(shortcut.faltered if shortcut else ()) - sent)


def _firm_verdicts(
    seen: Seen, shortcut: Shortcut | None, faltered: set[str]
) -> Iterator[tuple[str, ClientVerdict]]:
    """The verdicts that no passing failure has touched."""
    defects = seen.line["defects"]
    passing = {d["id"] for d in defects if d["id"] in _PASSING or d["step"] in faltered}
    is_modern = seen.server["reason"] == Reason.DISCOVERED
    opening = shortcut.opening if shortcut and is_modern else None
    no_handshake = Step.INITIALIZE in faltered or (opening and opening["at_best"] == Result.UNKNOWN)
    of_discovery = {d["id"] for d in defects if d["step"] == Step.DISCOVER}
    for id_, verdict in seen.line["clients"].items():
        client = all_clients()[id_]
        refused = _with_effect(client, of_discovery, Result.FAILS) if client.discovers else set()
        if no_handshake and (refused or not (client.discovers and is_modern)):
            continue
        if passing & (refused | set(verdict["defects"])):
            continue
        is_unknown = verdict["result"] == Result.UNKNOWN
        if not is_unknown or _with_effect(client, set(verdict["defects"]), Result.UNKNOWN):
            yield id_, verdict


def _with_effect(client: Client, defects: set[str], effect: Result) -> set[str]:
    return {id_ for id_ in defects if client.effect(KINDS[id_]) == effect}


def _before(
    known: KnownClients, client: str, now: ClientVerdict, is_gate: bool
) -> ClientVerdict | None:
    """The verdict to compare with. What a lock hides or uncovers has not changed."""
    when_open, at_gate = known["open"].get(client), (known["gate"] or {}).get(client)
    if is_gate:
        return at_gate or (when_open if when_open and _rank(now) < _rank(when_open) else None)
    return (
        min(when_open or now, at_gate, key=_rank) if at_gate and at_gate["defects"] else when_open
    )


def _to_remember(before: ClientVerdict | None, now: ClientVerdict) -> ClientVerdict:
    """An `unknown` keeps the defects that were last known to trouble the client."""
    if now["result"] != Result.UNKNOWN:
        return now
    troubles = before["defects"] if before else []
    if before and (not troubles or set(troubles) <= set(now["defects"])):
        return before
    return {"result": now["result"], "defects": troubles}


def _change(client: str, before: ClientVerdict, now: ClientVerdict) -> ClientChange | None:
    if now["result"] in (before["result"], Result.UNKNOWN):
        return None
    if not (before["defects"] or now["defects"]):
        return None  # nothing was wrong, or nothing says why
    return {
        "client": client,
        "from": before["result"],
        "to": now["result"],
        "defects": now["defects"],
        "fixed": [id_ for id_ in before["defects"] if id_ not in now["defects"]],
    }


def _rank(verdict: ClientVerdict) -> int:
    return _RANK.index(verdict["result"])


def _details(changes: list[ClientChange], defects: list[DefectFields]) -> ClientDetails | None:
    if not changes:
        return None
    changes = sorted(changes, key=lambda change: _RANK.index(change["to"]))
    # First come the defects that gave each result, since a message quotes only one.
    decisive = [
        id_
        for change in changes
        for id_ in change["defects"]
        if all_clients()[change["client"]].effect(KINDS[id_]) == change["to"]
    ]
    order = [*decisive, *(id_ for change in changes for id_ in change["defects"])]
    counts: Counter[str] = Counter()
    flaws: list[Flaw] = []
    for defect in sorted(
        (d for d in defects if d["id"] in order), key=lambda d: order.index(d["id"])
    ):
        counts[defect["id"]] += 1
        if counts[defect["id"]] <= _MOST_OF_A_KIND:
            flaws.append(flaw_of(defect))
    first = changes[0]
    return {"from": first["from"], "to": first["to"], "clients": changes, "defects": flaws}
