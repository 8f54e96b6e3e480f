"""The estimate under each other defensible choice. Each departs from the rule in one way."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cardprobe.analysis.live import Live, best
from cardprobe.analysis.study import Study
from cardprobe.rule.estimate import MIN_TESTABLE, Verdict, against_bar, wilson
from cardprobe.rule.reply import Class
from cardprobe.urls import host_of, registrable_domain

_DOORS = (Class.SPEAKS, Class.LOCKED)


@dataclass(frozen=True, slots=True)
class Share:
    doors: int
    testable: int

    @property
    def estimate(self) -> float | None:
        return self.doors / self.testable if self.testable else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.doors, self.testable)

    @property
    def verdict(self) -> Verdict:
        """What the rule would say of these numbers."""
        return against_bar(self.interval) if self.testable >= MIN_TESTABLE else Verdict.VOID


@dataclass(frozen=True, slots=True)
class Alternative:
    name: str
    meaning: str
    share: Share


def alternatives(study: Study) -> Iterator[Alternative]:
    yield Alternative("SPEAKS only", "Asking for credentials is not enough", speaks_only(study))
    yield Alternative("First attempts only", "No retry", first_attempts_only(study))
    yield Alternative(
        "One vote per operator",
        "Endpoints grouped by registrable domain",
        one_vote_per_operator(study),
    )
    if study.probes is None:
        return
    live = Counter(best(p.result for p in probes) for probes in study.probes_by_domain.values())
    doors, unknown = live[Live.DOOR] + live[Live.UNPROVEN_GATE], live[Live.UNKNOWN]
    told = doors + live[Live.NO_DOOR]
    yield Alternative(
        "Live, unknown as doors",
        "Unknown and skipped count for the claim",
        Share(doors + unknown, told + unknown),
    )
    yield Alternative(
        "Live, unknown as failures",
        "Unknown and skipped count against it",
        Share(doors, told + unknown),
    )
    yield Alternative(
        "Live, unknown left out", "Unknown and skipped are not counted", Share(doors, told)
    )
    yield Alternative(
        "Live, unproven gates left out",
        "And unknown and skipped too",
        Share(live[Live.DOOR], live[Live.DOOR] + live[Live.NO_DOOR]),
    )


def speaks_only(study: Study) -> Share:
    return _share_of_domains(study, lambda url: _class_of(study, url) == Class.SPEAKS)


def first_attempts_only(study: Study) -> Share:
    def opened_at_once(url: str) -> bool:
        asks = study.asks.get(url, ())
        return any(ask.attempt == 1 and ask.answer.class_ in _DOORS for ask in asks)

    return _share_of_domains(study, opened_at_once)


def one_vote_per_operator(study: Study) -> Share:
    """As with a domain under the rule, one door among an operator's URLs is enough."""
    has_door: dict[str, bool] = {}
    for domain, card in study.sample.cards.items():
        for url in study.sample.probed(card):
            # A URL with no host is the doing of whoever wrote the card.
            operator = registrable_domain(host_of(url) or domain)
            has_door[operator] = has_door.get(operator, False) or _class_of(study, url) in _DOORS
    return Share(sum(has_door.values()), len(has_door))


def _share_of_domains(study: Study, is_door: Callable[[str], bool]) -> Share:
    testable = [urls for urls in map(study.sample.probed, study.sample.cards.values()) if urls]
    return Share(sum(any(map(is_door, urls)) for urls in testable), len(testable))


def _class_of(study: Study, url: str) -> Class | None:
    answer = study.sample.answers.get(url)
    return answer.class_ if answer else None
