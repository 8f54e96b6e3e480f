"""Findings about the places where a card belongs and none was read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from cardprobe.cards.check import kinds
from cardprobe.cards.check.advice import ADVICE, NOT_ACCEPTABLE, OWN_KINDS
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.check.subject import Scope
from cardprobe.cards.check.survey import Survey, holds_card
from cardprobe.cards.discovery import CATALOG_PATH, CLASSIC_PATHS
from cardprobe.cards.fetch import SHOWS_ABSENCE, Answered, Fetch
from cardprobe.cards.finding import Finding, Severity
from cardprobe.cards.lint.syntax import syntax_findings
from cardprobe.cards.reader import read_card
from cardprobe.protocol.states import Reason
from cardprobe.urls import parse_url

_FORBIDDEN_FIX = (
    "If it opens in your browser, exempt /.well-known/ from the User-Agent or address filter. "
    "If it doesn't, make the file public: storage buckets also answer 403 for a missing file."
)


def place_findings(seen: Survey, quote: Quoter) -> Iterator[Finding]:
    usual = {seen.subject.url + path for path in (*CLASSIC_PATHS, CATALOG_PATH)}
    guessed = [fetched for fetched in seen.fetches if fetched.url in usual]
    yield from _at_usual_paths(guessed, seen, quote)
    for fetched in seen.fetches:
        if fetched.outcome == Answered.CATALOG:
            yield from _catalog_syntax(fetched, quote)
        elif fetched.url not in usual and not holds_card(fetched):
            yield from _at_promised_url(fetched, seen, quote)
    if seen.subject.scope is Scope.SITE and not seen.cards:
        yield from _no_card(seen, quote)


def _at_usual_paths(fetches: list[Fetch], seen: Survey, quote: Quoter) -> Iterator[Finding]:
    """One rule usually answers all of them alike, so each fault is told once."""
    told: set[str] = set()
    # An agent stops at the first card, and /.well-known/mcp may be only the folder it is in.
    for fetched in takewhile(lambda fetched: not holds_card(fetched), fetches):
        if fetched.outcome in (Answered.NOT_FOUND, Answered.CATALOG, *told):
            continue
        told.add(fetched.outcome)
        finding = _fault(fetched, quote)
        harmless = (seen.cards or seen.probes) and fetched.outcome != Answered.CATALOG_TOO_BIG
        yield replace(finding, severity=Severity.NOTE) if harmless else finding


def _at_promised_url(fetched: Fetch, seen: Survey, quote: Quoter) -> Iterator[Finding]:
    """One that the person gave, or that a catalog lists."""
    if seen.subject.scope is Scope.CARD and seen.probes:
        return  # it looked like a card's URL, and is an endpoint
    finding = _fault(fetched, quote)
    is_absent = fetched.outcome in SHOWS_ABSENCE
    yield replace(finding, severity=Severity.ERROR) if is_absent else finding


def _fault(fetched: Fetch, quote: Quoter) -> Finding:
    url, curl, outcome = quote.url(fetched.url), quote.fetch(fetched), fetched.outcome
    place = url
    if fetched.final_url != fetched.url:
        place += f" leads to {quote.url(fetched.final_url.partition('?')[0])}, which"
    if outcome == Answered.HTML:
        message = f"{place} answers 200 with a web page (your app's HTML shell), not a card."
        return kinds.HTML_SHELL.finding(message, url, curl=curl)
    if outcome == Answered.NOT_A_CARD:
        message = f"{place} answers 200 with something that is not a card."
        return kinds.NOT_A_CARD.finding(message, url, curl=curl)
    if outcome == Answered.NOT_FOUND:
        message = f"{place} has no card (HTTP {fetched.reply.status})."
        return kinds.CARD_MISSING.finding(message, url, curl=curl)
    advice, kind = ADVICE[outcome], OWN_KINDS.get(outcome, kinds.CARD_UNREACHABLE)
    if outcome == Answered.OTHER_STATUS and fetched.reply.status == 406:
        advice = NOT_ACCEPTABLE
    if outcome == Reason.ROBOTS_UNAVAILABLE.value:
        curl = quote.get(parse_url(fetched.final_url).origin + "/robots.txt", "-L")
    if kind in (kinds.OPTED_OUT, kinds.PRIVATE_ADDRESS):
        curl = None  # nothing was sent, so there is nothing to reproduce
    fix = _FORBIDDEN_FIX if kind is kinds.FORBIDDEN else advice.fix
    return kind.finding(advice.sentence(place, fetched.reply), url, fix=fix, curl=curl)


def _catalog_syntax(fetched: Fetch, quote: Quoter) -> Iterator[Finding]:
    body = fetched.reply.body
    for finding in syntax_findings(body, read_card(body, fetched.final_url)):
        where = f"{quote.url(fetched.url)}, {finding.where}"
        yield replace(finding, where=where, curl=quote.fetch(fetched))


def _no_card(seen: Survey, quote: Quoter) -> Iterator[Finding]:
    site, curl = quote.url(seen.subject.url), quote.fetch(seen.fetches[0])
    if seen.probes:
        message = f"{site} is itself an MCP server. It has no card by which agents could find it."
        yield kinds.NO_CARD.finding(message, site, severity=Severity.NOTE, curl=curl)
    elif all(
        f.outcome in (Answered.NOT_FOUND, Answered.NOT_A_CARD, Answered.CATALOG)
        for f in seen.fetches
    ):
        message = f"{site} has no card (a JSON file that tells agents where your MCP server is)."
        yield kinds.NO_CARD.finding(message, site, curl=curl)
