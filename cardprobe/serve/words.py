"""The template filters: how states, events, figures and facts are worded on every page."""

import json
from urllib.parse import quote

from cardprobe.census.facts import Fact
from cardprobe.census.findings import why_unknown
from cardprobe.core.jsontext import Json
from cardprobe.core.text import count, duration, epoch_of
from cardprobe.core.urls import target_of
from cardprobe.monitor.events import Event, describe, tool_names
from cardprobe.protocol.states import State
from cardprobe.serve.directory.snapshot import Status
from cardprobe.serve.models import Listing, Observation, OptedOut

DASH = "\N{EN DASH}"
MEANINGS = {
    Status.OPEN: "An MCP server answered, with no login.",
    Status.GATED: "It asks for a login, and its OAuth metadata names this endpoint or its origin.",
    Status.UNPROVEN_GATE: "It asks for a login, but nothing shows that MCP is behind it.",
    Status.MOVED: "It redirects. That counts as up only if the target was seen open or gated.",
    Status.BROKEN: "MCP is there, but a conforming client fails.",
    Status.ABSENT: "Something answers, and it is not MCP.",
    Status.DOWN: "No answer, or a server error.",
    Status.UNKNOWN: "The probe learned nothing, as behind a bot filter.",
    Status.SKIPPED: "It was not asked, as when robots.txt forbids it.",
    Status.STALE: "The latest reading is more than 48 hours old.",
    Status.NOT_PROBED: "It has not been probed yet.",
    Status.OPTED_OUT: "Its owner asked not to be probed.",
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
        if shown.state == State.MOVED and shown.up:  # it does not keep its target's state
            return "moved → " + ("unproven gate" if shown.proven is False else "a door")
        return state_name(shown.state, shown.proven)
    if isinstance(shown, Listing) and shown.status == Status.MOVED:
        return state_name(State.MOVED, shown.proven, shown.target_state)
    return status_name(shown.status)


def tone(shown: Listing | OptedOut | Observation) -> str:
    if isinstance(shown, OptedOut) or shown.up is None:
        return "plain"
    if isinstance(shown, Listing) and shown.status == Status.STALE:
        return "plain"
    return "unsure" if shown.proven is False else "good" if shown.up else "bad"


def state_name(state: str, proven: bool | None, target_state: str | None = None) -> str:
    if target_state:
        return f"{state} → {state_name(target_state, proven)}"
    return "unproven gate" if state == State.GATED and proven is False else state


def revision(shown: Listing) -> str:
    return "gated" if State.GATED in (shown.state, shown.target_state) else shown.revision or DASH


def headline(event: Event) -> str:
    if event["kind"] == "state_changed":
        now = state_name(event["to"], event["proven"], event["target_state"])
        return f"Now {now}, was {event['from']}"
    if event["kind"] == "revision_changed":
        return f"Revision {event['to']}, was {event['from']}"
    if event["kind"] != "tools_changed":
        return (words := describe(event))[0].upper() + words[1:]
    parts = ", ".join(f"{len(names)} {verb}" for verb, names in tool_names(event).items())
    return f"Tools: {parts}" + (" (abridged)" if event["abridged"] else "")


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
