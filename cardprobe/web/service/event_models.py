"""Events, with the fields of `cardprobe watch --json`."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from cardprobe.web.service.models import Model, Time


class _Event(Model):
    id: str
    seq: int
    """Rises in the order that this ledger learned of events."""
    at: Time
    endpoint: str
    url: str
    vantage: str


class StateChanged(_Event):
    kind: Literal["state_changed"]
    before: str = Field(alias="from")
    to: str
    since: Time
    """When the new state was first seen."""
    reason: str
    detail: str | None
    proven: bool | None
    target_state: str | None


class RevisionChanged(_Event):
    kind: Literal["revision_changed"]
    before: str = Field(alias="from")
    to: str


class Difference(Model):
    tool: str
    field: str
    before: Any
    after: Any


class ToolsChanged(_Event):
    kind: Literal["tools_changed"]
    before: str | None = Field(alias="from")
    to: str | None
    """A digest, or null for a list that was not whole."""
    added: list[str]
    removed: list[str]
    changed: list[str]
    diff: list[Difference]
    abridged: bool


Event = Annotated[StateChanged | RevisionChanged | ToolsChanged, Field(discriminator="kind")]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class Events(Model):
    items: list[Event]
    next_after: int
    """The `after` of the next request. There is no more for now once it stays the same."""
