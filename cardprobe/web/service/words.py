"""How states, events and figures are worded, the same on pages, badges and the feed."""

from cardprobe.protocol.states import State
from cardprobe.store.monitor.directory import Status
from cardprobe.text import count, duration, epoch_of
from cardprobe.web.service.event_models import Event, RevisionChanged, StateChanged
from cardprobe.web.service.models import Listing, Observation, OptedOut

DASH = "\N{EN DASH}"
MEANINGS = {
    Status.OPEN: "An MCP server answered, with no login.",
    Status.GATED: "It asks for a login, and its OAuth metadata names this endpoint.",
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
    if isinstance(event, StateChanged):
        return f"Now {state_name(event.to, event.proven, event.target_state)}, was {event.before}"
    if isinstance(event, RevisionChanged):
        return f"Revision {event.to}, was {event.before}"
    names = {"added": event.added, "removed": event.removed, "changed": event.changed}
    parts = ", ".join(f"{len(listed)} {verb}" for verb, listed in names.items() if listed)
    return f"Tools: {parts}" + (" (abridged)" if event.abridged else "")


def percent(share: float | None) -> str:
    """With as many decimals as it takes not to be mistaken for none or all."""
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
