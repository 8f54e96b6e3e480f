"""A thing that `lint` or `check` has to say."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    """An agent can't connect."""
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    """Stable, in kebab case: people put it in `--ignore`."""
    severity: Severity
    message: str
    where: str
    """A JSON path, a line and column, or a URL."""
    source: str
    """Who requires it."""
    fix: str
    curl: str | None = None
    """A shell command that shows the fault."""
