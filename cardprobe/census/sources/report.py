"""What came of a harvest, as data and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from cardprobe.jsontext import Json
from cardprobe.text import count

_REASONS_SHOWN = 3


@dataclass
class Listed:
    entries: int = 0
    malformed: int = 0
    complete: bool = False


@dataclass
class Asked:
    known: int = 0
    unknown: Counter[str] = field(default_factory=Counter)
    """By reason."""


@dataclass
class Report:
    """A stage that did not run stays None."""

    registry: Listed | None = None
    citations: dict[str, int] = field(default_factory=dict)
    facts: defaultdict[str, Asked] | None = None
    probes: Counter[str] | None = None
    admitted: int | None = None
    servers: int | None = None
    missing: set[str] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)
    """Each is a reason to run again."""

    def fail(self, why: str) -> None:
        if why not in self.failures:
            self.failures.append(why)

    def to_json(self) -> Json:
        facts = {
            service: {"known": a.known, "unknown": a.unknown.total(), "reasons": dict(a.unknown)}
            for service, a in sorted((self.facts or {}).items())
        }
        return {
            "complete": not self.failures,
            "failures": self.failures,
            "servers": self.servers,
            "registry": self.registry and vars(self.registry),
            "citations": self.citations,
            "facts": None if self.facts is None else facts,
            "probes": self.probes,
            "admitted": self.admitted,
        }

    def lines(self) -> Iterator[str]:
        if listed := self.registry:
            read = f"{count(listed.entries, 'entry', 'entries')} read"
            end = "" if listed.complete else "; the pass is incomplete"
            yield f"Registry: {read}, {listed.malformed:,} malformed{end}"
        for source, cited in self.citations.items():
            yield f"Citations: {cited:,} in {source}"
        if self.facts == {}:
            yield "Facts: none is due"
        for service, asked in sorted((self.facts or {}).items()):
            yield f"{service}: {asked.known:,} known, {asked.unknown.total():,} unknown"
            for why, number in asked.unknown.most_common(_REASONS_SHOWN):
                yield f"  {number:,}: {why}"
        if self.probes is not None:
            counts = (f"{n:,} {name.replace('_', ' ')}" for name, n in self.probes.items())
            yield f"Remotes: {', '.join(counts)}"
        if self.admitted is not None:
            yield f"Cards: {count(self.admitted, 'server')} admitted"
        if self.servers is not None:
            yield f"The ledger holds {count(self.servers, 'server')}."
