"""Findings about a file that a strict JSON parser would refuse."""

from collections.abc import Iterator

from cardprobe.cards.finding import Finding
from cardprobe.cards.lint import kinds
from cardprobe.cards.model import Card, JsonFault

_BY_CAUSE = {
    "trailing_comma": (
        kinds.TRAILING_COMMA,
        "JSON allows no trailing comma before } or ], so agents can't read the card.",
    ),
    "comment": (kinds.COMMENT, "JSON allows no comments, so agents can't read the card."),
    "bom": (
        kinds.BYTE_ORDER_MARK,
        "The file begins with an invisible byte order mark (BOM), which some agents refuse.",
    ),
    "encoding": (kinds.NOT_UTF8, "The file is not in UTF-8, so agents can't read it."),
    "html": (kinds.HTML_PAGE, "This is a web page (HTML), not a card (JSON)."),
}


def syntax_findings(card: Card) -> Iterator[Finding]:
    return map(_finding, card.faults)


def _finding(fault: JsonFault) -> Finding:
    where = f"line {fault.line}, column {fault.column}" if fault.line else kinds.WHOLE_CARD
    if fault.cause in _BY_CAUSE:
        kind, message = _BY_CAUSE[fault.cause]
        return kind.finding(message, where)
    if fault.cause == "empty":
        fix = "Write the card, or remove the file if the site runs no MCP server."
        return kinds.INVALID_JSON.finding("The file is empty.", where, fix=fix)
    if fault.cause == "limit":
        return kinds.OVER_LIMIT.finding(f"The card is too big to read: {fault.message}.", where)
    return kinds.INVALID_JSON.finding(f"This is not valid JSON: {fault.message}.", where)
