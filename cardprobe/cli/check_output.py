"""What `check` prints: the answer first, then what to change, then what was seen."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cardprobe.cards.check.diagnosis import quoter_for
from cardprobe.cards.check.probe import Probe
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.check.survey import SeenCard, Survey
from cardprobe.cards.check.verdict import Result, headline, is_doubt, result_of
from cardprobe.cards.finding import Finding, Severity
from cardprobe.cli.findings import exit_code, finding_json, print_findings, reported, tally
from cardprobe.errors import Exit
from cardprobe.jsontext import Json
from cardprobe.text import count, printable

_EXITS = {Result.FAILED: Exit.BAD, Result.COULD_NOT_TELL: Exit.COULD_NOT_TELL}
_MOST_CARDS = 5
_AS_READ = (
    *("state", "reason", "revision", "transport", "proven", "server_name", "server_version"),
    *("tools", "tools_note", "tools_digest", "latency_ms"),
)


def report(
    seen: Survey, findings: Sequence[Finding], ignored: Collection[str], strict: bool, as_json: bool
) -> Exit:
    quote, kept = quoter_for(seen), reported(findings, ignored)
    # --strict does not turn "could not tell" into a failure.
    certain = [finding for finding in kept if not is_doubt(finding)]
    result = result_of(seen, kept, failed=exit_code(certain, strict) is Exit.BAD)
    summary = headline(seen, findings, quote)
    if as_json:
        line = {
            "target": quote.hide(seen.subject.url),
            "result": result,
            "summary": summary,
            "cards": [_card_json(card, quote) for card in seen.cards],
            "endpoints": [_endpoint_json(probe, quote) for probe in seen.probes.values()],
            "findings": [finding_json(finding) for finding in kept],
        }
        print(json.dumps(line))
    else:
        left_out = f"; {len(findings) - len(kept)} ignored" * (len(kept) < len(findings))
        print(printable(f"{summary} ({tally(kept)}{left_out})"))
        print_findings(_faults(kept, seen, quote))
        for text in (*_notes(kept), *_seen(seen, quote)):
            print(printable(f"  {text}", 400))
    return _EXITS.get(result, Exit.DONE)


def _faults(findings: list[Finding], seen: Survey, quote: Quoter) -> Iterator[Finding]:
    """Without a place that goes without saying, or a `curl` line that has been shown."""
    obvious = [quote.url(card.url) for card in seen.cards if len(seen.cards) == 1]
    obvious += [quote.url(url) for url in seen.probes if len(seen.probes) == 1]
    shown: set[str | None] = set()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            is_clear = finding.where in obvious or finding.where in finding.message
            curl = None if finding.curl in shown else finding.curl
            yield replace(finding, where="" if is_clear else finding.where, curl=curl)
            shown.add(finding.curl)


def _notes(findings: list[Finding]) -> Iterator[str]:
    """One line for each kind."""
    notes: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity is Severity.NOTE:
            notes.setdefault(finding.id, []).append(finding)
    for first, *others in notes.values():
        more = f" And {len(others):,} more like this." if others else ""
        yield f"note: {printable(first.message, 300)}{more} [{first.id}]"


def _seen(seen: Survey, quote: Quoter) -> Iterator[str]:
    yield from (f"card: {quote.url(card.url)}" for card in seen.cards[:_MOST_CARDS])
    if len(seen.cards) > _MOST_CARDS:
        yield f"  and {len(seen.cards) - _MOST_CARDS} more; --json lists them"
    for probe in seen.probes.values():
        reading = probe.final.reading
        facts = [f"moved, then {probe.final.state}" if probe.target else probe.state]
        if reading["revision"]:
            facts.append(f"MCP {reading['revision']}")
        if reading["tools_digest"]:
            facts.append(count(len(reading["tools"]), "tool"))
        yield f"endpoint: {quote.url(probe.url)} ({', '.join(facts)})"


def _card_json(card: SeenCard, quote: Quoter) -> Json:
    read = card.linted.card
    return {
        "url": quote.hide(card.url),
        "name": read.name,
        "dialect": read.dialect,
        "valid": card.linted.valid and "html" not in card.source.reply.media_type,
        "endpoints": [
            {"url": quote.hide(e.url), "transport": e.transport, "at": e.at} for e in read.endpoints
        ],
    }


def _endpoint_json(probe: Probe, quote: Quoter) -> Json:
    """Without the exchanges, which hold session ids and whatever the URL holds."""
    reading, target = probe.reading, probe.target
    oauth = reading["oauth"] and {
        name: quote.hide(value) if isinstance(value, str) else value
        for name, value in reading["oauth"].items()
    }
    return {
        "url": quote.hide(probe.url),
        **{name: reading[name] for name in _AS_READ},
        "oauth": oauth,
        "location": reading["location"] and quote.hide(reading["location"]),
        "target_state": target and target.state,
        "target": target and _endpoint_json(target, quote),
    }
