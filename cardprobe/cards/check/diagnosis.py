"""From a survey to all of its findings."""

from collections.abc import Collection, Iterator

from cardprobe.cards.check import kinds
from cardprobe.cards.check.contradictions import contradictions
from cardprobe.cards.check.endpoints import endpoint_findings
from cardprobe.cards.check.places import place_findings
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.check.serving import card_findings
from cardprobe.cards.check.survey import MAX_ENDPOINTS, Survey
from cardprobe.cards.finding import Finding, Severity
from cardprobe.text import count
from cardprobe.urls import target_of


def quoter_for(seen: Survey) -> Quoter:
    return Quoter(card.linted.secrets for card in seen.cards)


def diagnose(seen: Survey, disallowed_for_all: Collection[str] = ()) -> list[Finding]:
    """What stops an agent comes before what is merely untidy."""
    quote = quoter_for(seen)
    findings = [*place_findings(seen, quote)]
    for probe in seen.probes.values():
        findings += endpoint_findings(probe, quote)
    findings += _left_unprobed(seen, quote)
    for card in seen.cards:
        findings += contradictions(card.linted.card, seen.probes, quote)
    for card in seen.cards:
        findings += card_findings(card, seen, quote)
    findings += _disallowed(seen, disallowed_for_all, quote)
    return list(dict.fromkeys(findings))


def _left_unprobed(seen: Survey, quote: Quoter) -> Iterator[Finding]:
    site = quote.url(seen.subject.url)
    severities = {finding.severity for card in seen.cards for finding in card.linted.findings}
    if left := seen.unprobed:
        message = (
            f"Only the first {MAX_ENDPOINTS} endpoints were probed. That leaves "
            f"{count(len(left), 'endpoint')}, beginning with {quote.url(left[0])}."
        )
        yield kinds.TOO_MANY_ENDPOINTS.finding(message, site)
    elif seen.cards and not seen.probes and Severity.ERROR not in severities:
        message = "The card has no address that can be tried as it stands."
        yield kinds.NOTHING_TO_PROBE.finding(message, site)


def _disallowed(seen: Survey, disallowed: Collection[str], quote: Quoter) -> Iterator[Finding]:
    """A rule matters only where there is something to find."""
    urls = [url for card in seen.cards for url in (card.source.url, card.url)]
    urls += [url for probe in seen.probes.values() for url in (probe.url, probe.final.url)]
    for target in map(target_of, urls):
        if target and target.url in disallowed:
            url = quote.url(target.url)
            message = f"robots.txt disallows {url} for every robot (*), so directories skip it."
            curl = quote.get(f"{target.origin}/robots.txt", "-L")
            yield kinds.ROBOTS_DISALLOW.finding(message, url, curl=curl)
