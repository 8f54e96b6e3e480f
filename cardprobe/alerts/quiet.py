"""Decides which of a host's events are told now, which wait, and which are never told."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cardprobe.alerts.figures import Changes, is_noise
from cardprobe.alerts.model import Alert, Held, Host, Plan, Rules, Topic
from cardprobe.alerts.outages import Outages

_CAN_BE_UNDONE = ("state_changed", "revision_changed", "tools_changed", "instructions_changed")


def screen(event: Held, rules: Rules, figures: Changes) -> tuple[bool, Changes]:
    """Returns whether a new event may be told, and what is now known of its endpoint's figures."""
    if event.kind not in rules.kinds:
        return False, figures
    noise, figures = is_noise(event.kind, event.details, event.at, figures)
    return not noise, figures


def repeated_warnings(warnings: Sequence[tuple[int, str]]) -> set[int]:
    """Takes a host's certificate events as seq and expiry. Returns all but each one's first."""
    first = {expires: seq for seq, expires in sorted(warnings, reverse=True)}
    return {seq for seq, expires in warnings if seq != first[expires]}


def decide(host: Host, rules: Rules, now: float, *, final: bool = False) -> Plan:
    """`final` says that no more probes are coming in this run, so none is waited for."""
    plan = Plan()
    outages = Outages(host, rules, now, plan, final=final)
    by_endpoint = defaultdict(list)
    for event in host.held:
        by_endpoint[event.endpoint].append(event)
    for events in by_endpoint.values():
        changes = outages.take(events)
        if changes and not outages.in_window(changes[0], now):
            plan.done += [event.seq for event in changes]
            if any(outages.in_window(event, event.at) for event in changes):
                changes = [event for event in changes if not _undone(event.kind, changes)]
            if changes:
                plan.alerts.append(Alert(Topic.CHANGES, tuple(event.seq for event in changes)))
    outages.decide()
    return plan


def _undone(kind: str, changes: Sequence[Held]) -> bool:
    """Whether the changes of this kind ended where they began."""
    steps: list[dict[str, Any]] = [event.details for event in changes if event.kind == kind]
    if kind == "clients_changed":
        steps = [client for details in steps for client in details["clients"]]
    elif kind not in _CAN_BE_UNDONE or (kind == "tools_changed" and not steps[0]["from"]):
        return False
    began = {step.get("client"): step["from"] for step in reversed(steps)}
    return began == {step.get("client"): step["to"] for step in steps}
