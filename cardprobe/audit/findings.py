"""What an audit found, as `audit --json` prints it."""

from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["passed", "failed", "could_not_tell"]
ProblemKind = Literal[
    "log_gone", "key_changed", "bad_signature", "shrunk", "forked", "bad_entries",
    "edited", "revised", "deleted", "unlogged", "reordered", "partly_erased",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Problem:
    kind: ProblemKind
    message: str


@dataclass(slots=True)
class Erased:
    """The records of one endpoint that an opt-out took away."""

    endpoint: str
    url: str | None
    events: int
    corrections: int
    opted_out: bool
    """The directory lists it so now."""
    logged: bool
    """False while they are only withheld, and the log has no erasure for them."""


@dataclass(slots=True)
class Findings:
    url: str
    verdict: Verdict = "could_not_tell"
    reason: str | None = None
    """Why it could not tell."""
    key: str | None = None
    size: int | None = None
    checkpoint: str | None = None
    previous_key: str | None = None
    previous_size: int | None = None
    previous_checkpoint: str | None = None
    events: int = 0
    corrections: int = 0
    """These two count what is served as it was logged."""
    sampled: bool = False
    """Not every event's exchanges, or every endpoint's own lists, were requested."""
    problems: list[Problem] = field(default_factory=list)
    erased: list[Erased] = field(default_factory=list)
    """Since the last audit, and all that are only withheld."""
    erased_before: int = 0
    """Records whose erasure an earlier audit reported."""
    revised: dict[str, list[str]] = field(default_factory=dict)
    """By record, the parts that are published differently now, which `--allow-revised` passed."""
    untyped: dict[str, list[str]] = field(default_factory=dict)
    """By event, the fields that were checked in `/events.jsonl` but not in the API."""
    withheld_exchanges: dict[str, int] = field(default_factory=dict)
    """By event, how many exchanges with other URLs are left out for an opt-out."""
