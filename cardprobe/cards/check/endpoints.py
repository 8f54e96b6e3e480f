"""Findings about what an endpoint answered."""

from collections.abc import Iterator

from cardprobe.cards.check import kinds
from cardprobe.cards.check.advice import ADVICE, OWN_KINDS
from cardprobe.cards.check.gates import gate_findings
from cardprobe.cards.check.probe import Probe
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.finding import Finding, Severity
from cardprobe.jsontext import dig
from cardprobe.protocol.exchange import Step
from cardprobe.protocol.states import Reason, State
from cardprobe.protocol.tools import Note
from cardprobe.text import printable
from cardprobe.urls import parse_url

_BY_STATE = {
    State.BROKEN: kinds.ENDPOINT_BROKEN,
    State.DOWN: kinds.ENDPOINT_DOWN,
    State.ABSENT: kinds.ENDPOINT_NOT_MCP,
}


def endpoint_findings(probe: Probe, quote: Quoter) -> Iterator[Finding]:
    if probe.state == State.MOVED:
        yield _moved(probe, quote)
    final = probe.final
    if final.state == State.OPEN:
        yield from _open(final, quote)
    elif final.state == State.GATED:
        yield from gate_findings(final, quote)
    elif final.state != State.MOVED:
        yield _failed(final, quote)


def _moved(probe: Probe, quote: Quoter) -> Finding:
    url, status, final = quote.url(probe.url), probe.decisive.reply.status, probe.final
    curl = quote.exchange(probe.decisive, probe.exchanges)
    if probe.target is None:
        message = f"{url} redirects (HTTP {status}) without saying where to."
        return kinds.ENDPOINT_MOVED.finding(message, url, severity=Severity.ERROR, curl=curl)
    target, severity, fix = quote.url(final.url), Severity.WARNING, None
    if probe.is_door:
        outcome = "works" if final.state == State.OPEN else "asks for a sign-in"
        fix = f"Publish {target} in its place: not every agent follows a redirect."
    elif final.state in (State.UNKNOWN, State.SKIPPED):
        outcome = "could not be checked"
    else:
        outcome = "redirects again" if final.state == State.MOVED else "does not work"
        severity = Severity.ERROR
    message = f"{url} redirects (HTTP {status}) to {target}, which {outcome}."
    if status not in (307, 308):
        message += f" Many agents fail on a {status}, which turns their POST into a GET."
    return kinds.ENDPOINT_MOVED.finding(message, url, severity=severity, fix=fix, curl=curl)


def _open(probe: Probe, quote: Quoter) -> Iterator[Finding]:
    url = quote.url(probe.url)
    if probe.reason == Reason.LEGACY_SSE:
        message = f"{url} speaks only HTTP+SSE, a deprecated form of MCP that agents may drop."
        curl = quote.exchange(probe.decisive, probe.exchanges)
        yield kinds.LEGACY_SSE.finding(message, url, curl=curl)
    pages = [exchange for exchange in probe.exchanges if exchange.step == Step.TOOLS]
    if pages and probe.reading["tools_note"] == Note.FAILED:
        message = f"{url} says that it has tools, but asking for their list failed."
        curl = quote.exchange(pages[-1], probe.exchanges)
        yield kinds.TOOLS_LIST_FAILED.finding(message, url, curl=curl)


def _failed(probe: Probe, quote: Quoter) -> Finding:
    url, advice = quote.url(probe.url), ADVICE[probe.reason]
    kind = OWN_KINDS.get(probe.reason) or _BY_STATE.get(probe.state, kinds.ENDPOINT_UNKNOWN)
    if not probe.exchanges:
        return kind.finding(f"{url} {advice.cause}.", url, fix=advice.fix)
    message = advice.sentence(url, probe.decisive.reply)
    said = dig(probe.decisive.answer, "error", "message")
    if probe.state == State.BROKEN and isinstance(said, str):
        message += f' It says: "{printable(quote.hide(said[:1000]), 160)}"'
    if probe.reason == Reason.ROBOTS_UNAVAILABLE:
        curl = quote.get(parse_url(probe.url).origin + "/robots.txt", "-L")
    elif probe.state == State.SKIPPED:
        curl = None  # nothing was sent, so there is nothing to reproduce
    else:
        curl = quote.exchange(probe.decisive, probe.exchanges)
    return kind.finding(message, url, fix=advice.fix, curl=curl)
