"""What the deciding is given about one host, and what it answers. Times are in seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cardprobe.core.jsontext import Json
from cardprobe.core.maintenance import Window


class Topic(StrEnum):
    DOWN = "down"
    HOST_DOWN = "host_down"
    BACK = "back"
    HOST_BACK = "host_back"
    PARTLY_BACK = "partly_back"
    CHANGES = "changes"


@dataclass(frozen=True)
class Rules:
    kinds: frozenset[str]
    failures: int = 2
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True, slots=True)
class Held:
    """An event that is yet to be decided, or an announced outage that goes on."""

    seq: int
    endpoint: int
    url: str
    kind: str
    at: float
    details: Json
    not_before: float = 0
    incident: int | None = None
    host_down_at: float | None = None
    # The rest is for a change of state.
    since: float = 0
    was_up: bool = True
    is_up: bool = True
    failures: Sequence[float] = ()
    """The times of the failed probes since."""
    last_up: float = 0


@dataclass(frozen=True, slots=True)
class Reading:
    """The latest of a watched endpoint."""

    at: float
    up: bool | None
    unconfirmed: bool = False


@dataclass(frozen=True)
class Host:
    name: str
    held: Sequence[Held]
    """Oldest first."""
    readings: Mapping[int, Reading]


@dataclass(frozen=True, slots=True)
class Alert:
    """A message that is ready, before it is put into words."""

    topic: Topic
    seqs: tuple[int, ...]
    incident: int | None = None
    probed: int = 0
    """How many endpoints were seen to go down, or to come back."""
    watched: int = 0
    """How many the host has."""


@dataclass
class Plan:
    alerts: list[Alert] = field(default_factory=list)
    done: list[int] = field(default_factory=list)
    """The events that need no more thought."""
    changed: list[Held] = field(default_factory=list)
    """Outages that are now announced, or no longer are."""
    probe_now: list[int] = field(default_factory=list)
    """The endpoints whose next reading it waits for."""
