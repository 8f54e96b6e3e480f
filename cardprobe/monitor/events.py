"""The events of `watch --json`, the webhook, the feeds and the API, and their wording.

An event is an `EventHeader`, its `kind`, and the details of that kind, which the ledger stores.
Every kind has `from` and `to`, each a string or null.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args, get_type_hints

from typing_extensions import TypedDict  # before Python 3.12, pydantic can't read typing's

from cardprobe.clients.kinds import Result
from cardprobe.clients.rules import all_clients
from cardprobe.core.text import count
from cardprobe.protocol.record import DefectFields
from cardprobe.protocol.states import State

_NAMES_SHOWN = 5

FromTo = TypedDict("FromTo", {"from": str, "to": str})
_FromToOrNull = TypedDict("_FromToOrNull", {"from": str | None, "to": str | None})


class _DateTime:
    """Marks a string as a time in the OpenAPI document."""

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, str]:
        return {"type": "string", "format": "date-time"}


Time = Annotated[str, _DateTime()]


class EventHeader(TypedDict):
    url: str
    at: Time
    id: str  # the same in every ledger
    seq: int  # rises in the order that this ledger learned of events
    endpoint: str  # its public id
    vantage: str


class StateDetails(FromTo):
    since: Time  # when the new state was first seen
    reason: str  # this and the rest are from the reading that confirmed the change
    detail: str | None
    proven: bool | None
    target_state: str | None


class Difference(TypedDict):
    """One field of one tool. The value is null on the side that lacks the field."""

    tool: str
    field: str
    before: Any
    after: Any


class ToolDetails(_FromToOrNull):
    added: list[str]  # these three hold tool names
    removed: list[str]
    changed: list[str]
    diff: list[Difference]
    abridged: bool  # names or differences were left out for their size


class ClientChange(FromTo):
    """One client's verdict before and after. `to` is never unknown."""

    client: str  # its id, such as vscode
    defects: list[str]  # the ids of those that trouble it now
    fixed: list[str]  # and of those that no longer do


class Flaw(TypedDict):
    """A defect, and where it lies."""

    id: str
    tool: str | None
    pointer: str | None
    message: str
    fix: str


class ClientDetails(FromTo):
    clients: list[ClientChange]  # the worst news first
    defects: list[Flaw]  # what troubles these clients now, up to five with each id


class CertificateDetails(_FromToOrNull):
    expires: Time
    days_left: int  # whole days, so 0 on the last


class HiddenDetails(_FromToOrNull):
    defects: list[Flaw]  # only the new ones
    abridged: bool  # there were more


class InstructionDetails(_FromToOrNull):
    before: str | None  # null on the side that has none
    after: str | None
    abridged: bool  # a text was cut


class ProofDetails(FromTo):
    since: Time  # when the proof was first missed
    reason: Literal["no_metadata", "other_resource"]
    resource: str | None  # the URL that the metadata now says it is for


class EntryDetails(_FromToOrNull):
    entries: list[str]  # the names of the registry entries


class MoveDetails(EntryDetails):
    remotes: list[str]  # the URLs that those entries gained in its place


class StateChanged(EventHeader, StateDetails):
    """A second probe confirmed a new state, which was first seen at `since`."""

    kind: Literal["state_changed"]


class RevisionChanged(EventHeader, FromTo):
    """An open server reported another protocol revision."""

    kind: Literal["revision_changed"]


class ToolsChanged(EventHeader, ToolDetails):
    """The tools changed. `from` and `to` are digests, or null for a list that was not whole."""

    kind: Literal["tools_changed"]


class ClientsChanged(EventHeader, ClientDetails):
    """Some clients fare better or worse. `from` and `to` are those of the first in `clients`."""

    kind: Literal["clients_changed"]


class CertificateExpiring(EventHeader, CertificateDetails):
    """The certificate is near its end. `from` is null, and `to` is the same as `expires`."""

    kind: Literal["certificate_expiring"]


class HiddenInstructions(EventHeader, HiddenDetails):
    """The tools or instructions have new hidden instructions. `from` and `to` are null."""

    kind: Literal["hidden_instructions"]


class InstructionsChanged(EventHeader, InstructionDetails):
    """The server's `instructions` changed. `from` and `to` are digests, or null for none."""

    kind: Literal["instructions_changed"]


class ProofLost(EventHeader, ProofDetails):
    """A second probe confirmed that a gate went from `proven` to `unproven`."""

    kind: Literal["proof_lost"]


class EntryDeleted(EventHeader, EntryDetails):
    """Registry entries that gave this remote were deleted. `from` and `to` are null."""

    kind: Literal["entry_deleted"]


class RemoteMoved(EventHeader, MoveDetails):
    """Registry entries left this remote. `from` is its URL, and `to` the first of `remotes`."""

    kind: Literal["remote_moved"]


Event = (
    StateChanged
    | RevisionChanged
    | ToolsChanged
    | ClientsChanged
    | CertificateExpiring
    | HiddenInstructions
    | InstructionsChanged
    | ProofLost
    | EntryDeleted
    | RemoteMoved
)
Change = (
    tuple[Literal["state_changed"], StateDetails]
    | tuple[Literal["revision_changed"], FromTo]
    | tuple[Literal["tools_changed"], ToolDetails]
    | tuple[Literal["clients_changed"], ClientDetails]
    | tuple[Literal["certificate_expiring"], CertificateDetails]
    | tuple[Literal["hidden_instructions"], HiddenDetails]
    | tuple[Literal["instructions_changed"], InstructionDetails]
    | tuple[Literal["proof_lost"], ProofDetails]
    | tuple[Literal["entry_deleted"], EntryDetails]
    | tuple[Literal["remote_moved"], MoveDetails]
)
KINDS: tuple[str, ...] = tuple(get_args(get_type_hints(e)["kind"])[0] for e in get_args(Event))

_NOW: dict[str, str] = {
    Result.FAILS: "now fails in",
    Result.LIMITED: "is now limited in",
    Result.WORKS: "now works in",
}
_NO_PROOF = {
    "no_metadata": "its OAuth resource metadata can't be found",
    "other_resource": "its OAuth metadata is not for this endpoint",
}


def describe(event: Event) -> str:
    """Returns the event as one line of words. It quotes strangers, so escape it for display."""
    match event["kind"]:
        case "state_changed":
            return _of_state(event)
        case "revision_changed":
            return f"the revision went from {event['from']} to {event['to']}"
        case "tools_changed":
            names = tool_names(event)
            return "tools: " + "; ".join(f"{verb} {_some(names[verb])}" for verb in names)
        case "clients_changed":
            return _of_clients(event)
        case "certificate_expiring":
            left = count(event["days_left"], "day") if event["days_left"] else "less than a day"
            return f"the certificate expires in {left}, on {event['expires'][:10]}"
        case "hidden_instructions":
            places = [*dict.fromkeys(map(_place, event["defects"]))]
            return f"new hidden instructions in {_some(places)}: {event['defects'][0]['message']}"
        case "instructions_changed":
            verb = "removed" if not event["to"] else "changed" if event["from"] else "added"
            return f"the server's instructions were {verb}"
        case "proof_lost":
            return f"the gate is no longer proven: {_NO_PROOF[event['reason']]}"
        case "entry_deleted":
            return f"{_entries(event)} {'was' if len(event['entries']) == 1 else 'were'} deleted"
        case "remote_moved" if event["remotes"]:
            return f"{_entries(event)} moved from this remote to {_some(event['remotes'])}"
        case "remote_moved":
            return f"{_entries(event)} dropped this remote"
    raise ValueError(f"{event['kind']!r} is not a kind of event")


def flaw_of(defect: DefectFields) -> Flaw:
    return {
        "id": defect["id"],
        "tool": defect["tool"],
        "pointer": defect["pointer"],
        "message": defect["message"],
        "fix": defect["fix"],
    }


def client_name(id_: str) -> str:
    """Returns a client's name. An imported event may have a client that this release lacks."""
    return all_clients()[id_].name if id_ in all_clients() else id_


def tool_names(event: ToolsChanged) -> dict[str, list[str]]:
    """Returns the lists of added, removed and changed tools that are not empty."""
    names = {"added": event["added"], "removed": event["removed"], "changed": event["changed"]}
    return {verb: listed for verb, listed in names.items() if listed}


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + " and more" * (len(names) > _NAMES_SHOWN)


def _of_state(event: StateChanged) -> str:
    if event["from"] == event["to"] and event["target_state"]:
        return f"still redirects, and its target is now {event['target_state']}"
    notes = [event["reason"]]
    if event["to"] == State.GATED and not event["proven"]:
        notes.append("unproven")
    if event["target_state"]:
        notes.append(f"its target is {event['target_state']}")
    return f"went from {event['from']} to {event['to']} ({', '.join(notes)})"


def _of_clients(event: ClientsChanged) -> str:
    names = defaultdict(list)
    for change in event["clients"]:
        names[change["to"]].append(client_name(change["client"]))
    said = "; ".join(f"{_NOW[result]} {', '.join(names[result])}" for result in names)
    if not event["defects"]:
        return said
    first, others = event["defects"][0], len(event["defects"]) > 1
    where = f"In the tool {first['tool']}: " if first["tool"] else ""
    return f"{said}. {where}{first['message']}{' There are more defects.' * others}"


def _place(flaw: Flaw) -> str:
    if flaw["pointer"] == "/result/instructions":
        return "the server's instructions"
    return f"the tool {flaw['tool']}" if flaw["tool"] else "a tool"


def _entries(event: EntryDetails) -> str:
    names = event["entries"]
    return f"the registry {'entry' if len(names) == 1 else 'entries'} {_some(names)}"
