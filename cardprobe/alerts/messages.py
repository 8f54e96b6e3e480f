"""Puts an alert into plain words, with a link to each of its events."""

from collections.abc import Sequence
from dataclasses import dataclass

from cardprobe.alerts.model import Alert, Topic
from cardprobe.alerts.text import address, inert
from cardprobe.clients.kinds import Result
from cardprobe.core.text import count
from cardprobe.monitor.events import Event, describe
from cardprobe.protocol.states import REASONS, is_door

EVENTS_SHOWN = 10

_LONGEST_LINE = 500
_LONGEST_MESSAGE = 2800  # a Slack block takes 3,000
_MOODS = ("info", "success", "warning", "failure")  # the last of them wins
_OF_A_KIND = {
    "state_changed": ("info", "A change of state"),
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
    host = address(events[0]["url"]).split("/")[2]
    some = "An endpoint" if len(alert.seqs) == 1 else count(len(alert.seqs), "endpoint")
    are = "is" if len(alert.seqs) == 1 else "are"
    of_all = f"{alert.probed:,} of its {count(alert.watched, 'watched endpoint')}"
    lead = ""
    match alert.topic:
        case Topic.DOWN:
            mood, title = "failure", f"{some} {are} down on {host}"
        case Topic.HOST_DOWN:
            mood, title = "failure", f"The host {host} is down"
            lead = f"{of_all} have failed, and none has answered since."
        case Topic.BACK:
            mood, title = "success", f"{some} {are} back on {host}"
        case Topic.HOST_BACK:
            mood, title = "success", f"The host {host} is back"
            lead = f"{of_all} answered again. Any that stays down gets a message of its own."
        case Topic.PARTLY_BACK:
            mood, title = "warning", f"{some} {are} back on {host}, but not all"
        case Topic.CHANGES:
            events = sorted(events, key=lambda event: -_MOODS.index(_headline(event)[0]))
            mood, headline = _headline(events[0])
            title = f"{headline} on {host}"
    entries = [(_words(event), _link(event, base_url)) for event in events]
    return Draft(title, mood, lead, entries, len(alert.seqs))


def digest(drafts: Sequence[Draft], total: int, base_url: str | None) -> Draft:
    """One message in place of many. `drafts` are the newest, newest first."""
    mood = max(("warning", *(one.mood for one in drafts)), key=_MOODS.index)
    lead = "These came too many at once to send one by one. The newest is first."
    lead += f" The directory has them all:\n{base_url}/" if base_url else ""
    entries = [(one.title, one.entries[0][1]) for one in drafts]
    return Draft(f"{count(total, 'alert')} from cardprobe", mood, lead, entries, total)


def _headline(event: Event) -> tuple[str, str]:
    if event["kind"] == "clients_changed":
        return _OF_A_VERDICT[event["to"]]
    return _OF_A_KIND[event["kind"]]


def _words(event: Event) -> str:
    said, when = describe(event).rstrip("."), f"At {_minute(event['at'])}"
    if event["kind"] == "state_changed":
        when = f"Since {_minute(event['since'])}"
        if not (is_door(event["to"], None) or event["target_state"]):
            said += f". The probe met {REASONS[event['reason']].phrase}"
    elif event["kind"] == "certificate_expiring":
        said += ". This message stands for every endpoint of the host that has it"
    where = inert(event["vantage"], 40)
    return f"{address(event['url'])} - {inert(said, _LONGEST_LINE)}. {when}, seen from {where}."


def _minute(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def _link(event: Event, base_url: str | None) -> str:
    return f"{base_url}/events/{event['id']}" if base_url else f"Event {event['id']}"
