"""Puts an alert into plain words, with a link to each of its events."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cardprobe.alerts.model import Alert, Topic
from cardprobe.alerts.text import address, inert
from cardprobe.clients.kinds import Result
from cardprobe.core.text import count
from cardprobe.monitor.events import Event, StateChanged, describe
from cardprobe.protocol.states import REASONS, State

EVENTS_SHOWN = 10

_LONGEST_LINE = 500
_LONGEST_MESSAGE = 2800  # a Slack block takes 3,000
_MOODS = ("info", "success", "warning", "failure")  # the last of them wins
_OF_A_TOPIC = {
    Topic.DOWN: "failure",
    Topic.HOST_DOWN: "failure",
    Topic.BACK: "success",
    Topic.HOST_BACK: "success",
    Topic.PARTLY_BACK: "warning",
}
_OF_A_KIND = {
    "revision_changed": ("info", "A new protocol revision"),
    "tools_changed": ("info", "Tools changed"),
    "instructions_changed": ("info", "Instructions changed"),
    "certificate_expiring": ("warning", "A certificate is about to expire"),
    "hidden_instructions": ("warning", "Hidden instructions"),
    "proof_lost": ("warning", "A gate lost its proof"),
    "entry_deleted": ("warning", "A registry entry was deleted"),
    "remote_moved": ("warning", "A registry entry moved its remote"),
}
_OF_A_VERDICT: dict[str, tuple[str, str]] = {
    Result.FAILS: ("failure", "A change broke clients"),
    Result.LIMITED: ("warning", "Clients are limited"),
    Result.WORKS: ("success", "Clients work again"),
}


@dataclass(frozen=True)
class Draft:
    """A message that is yet to be cut to a service's size."""

    title: str
    mood: str
    lead: str
    entries: Sequence[tuple[str, str]]
    """Some words and a link, the most important first."""
    total: int
    """How many entries there would be with none left out."""

    def body(self, room: int) -> str:
        """Leaves out entries to fit, and then words. The first link stays whole."""
        room = min(room - len(self.title) - 2, _LONGEST_MESSAGE)
        for shown in range(len(self.entries), 0, -1):
            more = f"And {self.total - shown:,} more." if self.total > shown else ""
            parts = [self.lead, *map("\n".join, self.entries[:shown]), more]
            if len(body := "\n\n".join(filter(None, parts))) <= room:
                return body
        words, link = self.entries[0]
        return f"{(self.lead or words)[: max(0, room - len(link) - 2)]}…\n{link}"


def draft(alert: Alert, events: Sequence[Event], base_url: str | None) -> Draft:
    """`events` are the alert's first few."""
    events = sorted(events, key=lambda e: -gravity(alert.topic, [(e["kind"], e["to"])]))
    first = events[0]
    host = address(first["url"]).split("/")[2]
    if alert.topic in (Topic.HOST_DOWN, Topic.HOST_BACK):
        host = re.sub(r":\d+$", "", host)
    some = "An endpoint" if len(alert.seqs) == 1 else count(len(alert.seqs), "endpoint")
    are = "is" if len(alert.seqs) == 1 else "are"
    of_all = f"{alert.probed:,} of its {count(alert.watched, 'watched endpoint')}"
    so_far, lead = " so far" if alert.probed < alert.watched else "", ""
    match alert.topic:
        case Topic.DOWN:
            title = f"{some} {are} down on {host}"
        case Topic.HOST_DOWN:
            title = f"The host {host} is down"
            lead = f"{of_all} have failed{so_far}, and none has worked since."
        case Topic.BACK:
            title = f"{some} {are} back on {host}"
        case Topic.HOST_BACK:
            title = f"The host {host} is back"
            lead = f"{of_all} answered again{so_far}. Any that stays down gets its own message."
        case Topic.PARTLY_BACK:
            title = f"{some} {are} back on {host}, but not all"
        case Topic.CHANGES:
            title = f"{_headline(first['kind'], first['to'])[1]} on {host}"
    mood = _MOODS[gravity(alert.topic, [(first["kind"], first["to"])])]
    entries = [(_words(event), _link(event, base_url)) for event in events]
    return Draft(title, mood, lead, entries, len(alert.seqs))


def digest(drafts: Sequence[Draft], total: int, base_url: str | None) -> Draft:
    """One message in place of many. `drafts` are the gravest, in that order."""
    mood = max(("warning", *(one.mood for one in drafts)), key=_MOODS.index)
    lead = "These came too many at once to send one by one. The most serious are first."
    lead += f" The directory has them all:\n{base_url}/" if base_url else ""
    entries = [(one.title, one.entries[0][1]) for one in drafts]
    return Draft(f"{count(total, 'alert')} from cardprobe", mood, lead, entries, total)


def gravity(topic: Topic, events: Iterable[tuple[str, str | None]]) -> int:
    """Ranks a message by its mood. `events` are the `kind` and `to` of each."""
    moods = (_OF_A_TOPIC.get(topic) or _headline(*event)[0] for event in events)
    return max(map(_MOODS.index, moods), default=0)


def _headline(kind: str, to: str | None) -> tuple[str, str]:
    if kind == "state_changed":
        now = "now redirects" if to == State.MOVED else f"is now {to}"
        return "info", f"An endpoint {now}"
    return _OF_A_VERDICT[str(to)] if kind == "clients_changed" else _OF_A_KIND[kind]


def _words(event: Event) -> str:
    said, when = describe(event).rstrip("."), f"At {_minute(event['at'])}"
    if event["kind"] == "state_changed":
        said, when = _of_state(event), f"Since {_minute(event['since'])}"
    elif event["kind"] == "certificate_expiring":
        said += ". This message stands for every endpoint of the host that has it"
    where = inert(event["vantage"], 40)
    return f"{address(event['url'])} - {inert(said, _LONGEST_LINE)}. {when}, seen from {where}."


def _of_state(event: StateChanged) -> str:
    """As `describe`, with words in place of the reason's code."""
    if event["from"] == event["to"]:
        return describe(event)
    said = f"went from {event['from']} to {event['to']}"
    if event["to"] != State.OPEN:
        said += f". The probe met {REASONS[event['reason']].phrase}"
    return said + (f", whose target is {event['target_state']}" if event["target_state"] else "")


def _minute(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def _link(event: Event, base_url: str | None) -> str:
    return f"{base_url}/events/{event['id']}" if base_url else f"Event {event['id']}"
