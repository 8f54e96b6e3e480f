"""An event in a line of words. It quotes strangers, so it needs the usual care."""

from cardprobe.jsontext import Json
from cardprobe.monitor.standing import Kind
from cardprobe.protocol.states import State

_NAMES_SHOWN = 5


def describe(event: Json) -> str:
    if event["kind"] == Kind.REVISION_CHANGED:
        return f"the revision went from {event['from']} to {event['to']}"
    if event["kind"] == Kind.TOOLS_CHANGED:
        parts = (
            f"{key} {_some(event[key])}" for key in ("added", "removed", "changed") if event[key]
        )
        return "tools: " + "; ".join(parts)
    notes = [event["reason"]]
    if event["to"] == State.GATED and not event["proven"]:
        notes.append("unproven")
    if event["target_state"]:
        notes.append(f"its target is {event['target_state']}")
    return f"went from {event['from']} to {event['to']} ({', '.join(notes)})"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + (" and more" if len(names) > _NAMES_SHOWN else "")
