"""A run's published files as plain data, cut down to what a report says of them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from cardprobe.analysis.live import Live
from cardprobe.jsontext import Json
from cardprobe.protocol.states import Reason
from cardprobe.rule.card import CardUrls
from cardprobe.rule.estimate import Verdict
from cardprobe.rule.tally import Answer, Sample
from cardprobe.rule.wording import SharedWording


@dataclass(frozen=True, slots=True)
class StudiedCard:
    urls: CardUrls
    name: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Enough of a reply to see why it was read as it was."""

    status: int | None = None
    failure: str = ""
    elapsed_ms: int = 0
    text: str = ""
    """The headers that matter, and the start of the body."""


@dataclass(frozen=True, slots=True)
class SealedAsk:
    attempt: int
    final: bool
    answer: Answer
    at: str = ""
    reply: Excerpt = Excerpt()


@dataclass(frozen=True, slots=True)
class LiveStep:
    name: str
    method: str
    url: str
    reply: Excerpt


@dataclass(frozen=True, slots=True)
class Probe:
    """The live reading of one endpoint."""

    url: str
    domains: tuple[str, ...]
    result: Live
    reason: Reason
    target_reason: Reason | None = None
    """Of the endpoint that a redirect led to, if that was probed."""
    server_name: str | None = None
    steps: tuple[LiveStep, ...] = ()


@dataclass(frozen=True, slots=True)
class Capture:
    outcome: str
    day: str | None


@dataclass
class Scan:
    """cards.jsonl, summed up."""

    found: int = 0
    valid: int = 0
    absent: int = 0
    could_not_tell: Counter[str] = field(default_factory=Counter)
    """By reason."""
    ranks: dict[str, int] = field(default_factory=dict)
    """Only of the domains that have a sealed card."""

    @property
    def domains(self) -> int:
        return self.found + self.absent + self.could_not_tell.total()


@dataclass(frozen=True)
class Study:
    """A part that the run does not have is None."""

    seal: Json
    verdict: Json
    cards: dict[str, StudiedCard]
    asks: dict[str, list[SealedAsk]]
    cards_b: dict[str, StudiedCard] = field(default_factory=dict)
    probes: dict[str, Probe] | None = None
    captures: dict[str, Capture] | None = None
    scan: Scan | None = None
    wording: list[SharedWording] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    digest: str | None = None
    difference: str | None = None
    """Why the folder does not verify. Then it has no digest."""
    problems: list[str] = field(default_factory=list)
    """What could not be read, and is left out."""

    @property
    def has_result(self) -> bool:
        return self.verdict["verdict"] not in (Verdict.VOID, Verdict.INCOMPLETE)

    @property
    def is_simulated(self) -> bool:
        deviations = [*self.verdict["deviations"], *self.seal["deviations"]]
        return any("CARDPROBE_CONNECT_TO" in deviation for deviation in deviations)

    @cached_property
    def sample(self) -> Sample:
        """Sample A. Its answers are those of both samples."""
        return Sample(
            {domain: card.urls for domain, card in self.cards.items()},
            {url: ask.answer for url, asks in self.asks.items() for ask in asks if ask.final},
            frozenset(self.verdict["conduct"]["opted_out"]),
        )

    @cached_property
    def opted_out(self) -> frozenset[str]:
        """The live probe also reads DNS and robots.txt, so it may learn of more URLs."""
        probes = (self.probes or {}).values()
        return self.sample.opted_out | {p.url for p in probes if p.reason == Reason.OPTED_OUT}

    @cached_property
    def probes_by_domain(self) -> dict[str, list[Probe]]:
        by_domain: dict[str, list[Probe]] = {domain: [] for domain in self.cards}
        for probe in (self.probes or {}).values():
            for domain in probe.domains:
                if domain in by_domain:
                    by_domain[domain].append(probe)
        return by_domain
