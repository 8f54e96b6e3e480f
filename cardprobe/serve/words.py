"""The template filters: how states, events, figures and facts are worded on every page."""

import json
from urllib.parse import quote

from cardprobe.census.facts import Fact
from cardprobe.census.findings import why_unknown
from cardprobe.clients.kinds import Result
from cardprobe.core.jsontext import Json
from cardprobe.core.text import count, duration, epoch_of
from cardprobe.core.urls import target_of
from cardprobe.monitor.events import client_name, describe, tool_names
from cardprobe.protocol.states import Reason, State
from cardprobe.serve.directory.snapshot import Status, Up
from cardprobe.serve.models import ClientVerdict, Endpoint, Listing, Observation, OptedOut
from cardprobe.serve.shown_events import ShownEvent

DASH = "\N{EN DASH}"
MEANINGS = {
    Status.OPEN: "An MCP server answered, with no login.",
    Status.GATED: "It asks for a login or payment, and its OAuth metadata names it or its origin.",
    Status.UNPROVEN_GATE: "It asks for a login or payment, but nothing shows that MCP is there.",
    Status.MOVED: "It redirects. That counts as up only if the target was seen open or gated.",
    Status.BROKEN: "MCP is there, but a conforming client fails.",
    Status.ABSENT: "Something answers, and it is not MCP.",
    Status.DOWN: "No answer, or a server error.",
    Status.UNKNOWN: "The probe learned nothing, as behind a bot filter.",
    Status.SKIPPED: "It was not asked, as when robots.txt forbids it.",
    Status.STALE: "The latest reading is more than 48 hours old.",
    Status.NOT_PROBED: "It has not been probed yet.",
    Status.OPTED_OUT: "Its owner asked not to be probed.",
    Status.RETIRED: "No live entry of the registry names it any more, so it is no longer probed.",
}
UP_NAMES = {Up.TRUE: "up", Up.FALSE: "not up", Up.UNKNOWN: "not known"}
UP_MEANINGS = {
    Up.TRUE: "Open or gated, or a redirect to such a server.",
    Up.FALSE: "Down, broken or absent, or a redirect that led to no working server.",
    Up.UNKNOWN: "Unknown, skipped, stale, not probed or opted out. None of these counts as down.",
}
PAYMENT = "payment required"
_DEMANDS = {Reason.PAYMENT.value: "payment", Reason.ASKS_FOR_KEY.value: "a key"}
_RETIRED: dict[str | None, str] = {
    "entry_deleted": "The registry entry that named it was deleted",
    "remote_moved": "The registry entry that named it has moved or dropped this remote",
}
_NAMED_BY_THE_READING = (Status.MOVED, Status.GATED, Status.UNPROVEN_GATE)
_AT_THE_TARGET: dict[str, str] = {
    **dict.fromkeys((State.DOWN, State.BROKEN, State.ABSENT), "the fault is at its target"),
    **dict.fromkeys((State.UNKNOWN, State.SKIPPED), "nothing was learned of its target"),
    State.MOVED: "its target redirects again",
    State.OPEN: "an MCP server answered at its target, with no login",
}
_TONES = {
    "good": (Status.OPEN, Status.GATED),
    "bad": (Status.BROKEN, Status.ABSENT, Status.DOWN),
    "unsure": (Status.UNPROVEN_GATE,),
}
_UNITS = (("day", 86_400, 2), ("hour", 3600, 1), ("minute", 60, 1))


def status_name(status: str) -> str:
    return status.replace("_", " ")


def status_tone(status: str) -> str:
    return next((tone for tone, statuses in _TONES.items() if status in statuses), "plain")


def label(shown: Listing | OptedOut | Observation) -> str:
    if isinstance(shown, Observation):
        if shown.state == State.MOVED and shown.up is not None:  # it keeps nothing of its target
            up = "unproven gate" if shown.proven is False else "up"
            return f"moved → {up if shown.up else 'not up'}"
        return state_name(shown.state, shown.proven, reason=shown.reason)
    if isinstance(shown, Listing) and shown.status in _NAMED_BY_THE_READING:
        return last_read_as(shown)
    return status_name(shown.status)


def last_read_as(shown: Listing) -> str:
    reason = shown.target_reason or shown.reason
    return state_name(shown.state or "", shown.proven, shown.target_state, reason)


def meaning(shown: Endpoint) -> str:
    """What this endpoint's status means, said of the gate or the target that it really has."""
    if shown.retired_because in _RETIRED:
        return f"{_RETIRED[shown.retired_because]}, so it is no longer probed or listed."
    if shown.status == Status.MOVED and shown.target_state:
        if shown.target_state == State.GATED:
            return f"It redirects, and its target {_gate(shown.target_reason, shown.proven)}."
        return f"It redirects, and {at_the_target(shown.target_state)}."
    if shown.status == Status.MOVED:
        return "It redirects to where the probe does not follow, so it does not count as up."
    if shown.status in (Status.GATED, Status.UNPROVEN_GATE):
        return f"It {_gate(shown.reason, shown.proven)}."
    return MEANINGS[shown.status]


def at_the_target(state: str) -> str:
    return _AT_THE_TARGET.get(state, f"its target is {state}")


def demand(shown: Listing) -> str:
    """What a gate asks for."""
    return _DEMANDS.get(shown.target_reason or shown.reason or "", "a login")


def _gate(reason: str | None, proven: bool | None) -> str:
    asks = f"asks for {_DEMANDS.get(reason or '', 'a login')}"
    if proven:
        return f"{asks}, and its OAuth metadata names this endpoint or its origin"
    return f"{asks}, but nothing shows that MCP is behind it"


def tone(shown: Listing | OptedOut | Observation) -> str:
    if isinstance(shown, OptedOut) or shown.up is None:
        return "plain"
    if isinstance(shown, Listing) and shown.status.is_past:
        return "plain"
    return "unsure" if shown.proven is False else "good" if shown.up else "bad"


def state_name(
    state: str, proven: bool | None, target_state: str | None = None, reason: str | None = None
) -> str:
    """`reason` is the target's, if there is one."""
    if target_state:
        return f"{state} → {state_name(target_state, proven, reason=reason)}"
    if state == State.GATED and reason == Reason.PAYMENT:
        return PAYMENT
    return "unproven gate" if state == State.GATED and proven is False else state


def revision(shown: Listing) -> str:
    return "gated" if State.GATED in (shown.state, shown.target_state) else shown.revision or DASH


def headline(shown: ShownEvent) -> str:
    event = shown.event
    match event["kind"]:
        case "state_changed":
            reason = shown.target.reason if shown.target else event["reason"]
            if event["target_state"] and event["from"] == event["to"]:
                return f"Its target is now {state_name(event['target_state'], None, None, reason)}"
            now = state_name(event["to"], event["proven"], event["target_state"], reason)
            return f"Now {now}, was {event['from']}"
        case "revision_changed":
            return f"Revision {event['to']}, was {event['from']}"
        case "tools_changed":
            parts = ", ".join(f"{len(names)} {verb}" for verb, names in tool_names(event).items())
            return f"Tools: {parts}" + (" (abridged)" if event["abridged"] else "")
        case "clients_changed":  # its defects stand below the headline
            said = describe(event | {"defects": []})
        case "hidden_instructions":
            said = "new hidden instructions"
        case _:
            said = describe(event)
    return said[:1].upper() + said[1:]


def clients_by_result(verdicts: dict[str, ClientVerdict]) -> dict[str, list[str]]:
    """Returns the clients' names under each result that some client has, the best first."""
    results = Result.WORKS, Result.LIMITED, Result.FAILS, Result.UNKNOWN
    names = {
        r.value: [client_name(i) for i, v in verdicts.items() if v.result == r] for r in results
    }
    return {result: listed for result, listed in names.items() if listed}


def percent(share: float | None) -> str:
    """Formats a share with enough decimals that it is not mistaken for 0% or 100%."""
    if share is None:
        return DASH
    if share in (0, 1):
        return f"{share:.0%}"
    for decimals in (1, 2, 3):
        if 0 < float((text := f"{share:.{decimals}%}")[:-1]) < 100:
            return text
    return "<0.001%" if share < 0.5 else ">99.999%"


def milliseconds(value: int | None) -> str:
    return DASH if value is None else f"{value:,} ms"


def gap(seconds: int) -> str:
    return duration(seconds).removesuffix(" 0 s") if seconds else "under 1 s"


def minutes(seconds: int) -> str:
    return f"{round(seconds / 60):,} min"


def moment(time: str) -> str:
    return time[:19].replace("T", " ") + " UTC"


def ago(time: str, now: int) -> str:
    seconds = now / 1000 - epoch_of(time)
    for unit, length, least in _UNITS:
        if seconds >= length * least:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now" if seconds > -60 else moment(time)


def in_path(name: str) -> str:
    """Quotes a name for a URL path, so that a browser does not resolve a last segment of dots."""
    return quote(name, ":" if name.endswith(".") else "/:", errors="replace")


def web_link(claimed: str) -> str | None:
    """Returns the URL as it would be sent, so that odd spelling can't disguise the host."""
    target = target_of(claimed)
    return target.url if target else None


def remote_revision(remote: Json) -> str:
    return "gated" if remote["state"] == State.GATED else remote["revision"] or DASH


def unknown_because(fact: Json) -> str:
    return why_unknown(Fact(**fact))


def as_said(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
