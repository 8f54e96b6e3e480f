"""Replies that turn a client away, whatever it asked for: locks, rate limits and bot filters."""

import re

from cardprobe.protocol.answers import loose_json
from cardprobe.protocol.challenge import challenge_header
from cardprobe.protocol.states import Reason
from cardprobe.wire import Reply

TURNED_AWAY = (Reason.RATE_LIMITED, Reason.BOT_CHALLENGE)
"""Nothing more should be asked after these."""

_TEXT_READ = 16 * 1024
_BOT_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_BOT_TITLE = re.compile(
    rb"<title>\s*(just a moment|attention required|vercel security checkpoint|ddos-guard"
    rb"|checking your browser|making sure you.{1,6}re not a bot|human verification)",
    re.IGNORECASE,
)
# Ordinary pages load these scripts too, so they tell only under a status that refuses.
_BOT_SCRIPT = re.compile(rb"captcha|cf[-_]chl|_incapsula_resource", re.IGNORECASE)
_ASKS_FOR_KEY = re.compile(
    rb"\bbearer\b|access[ _-]?token|api[ _-]?key"
    rb"|authorization\W{0,4}header|header\W{0,4}authorization",
    re.IGNORECASE,
)
_MARKUP = re.compile(rb"<(script|style)\b.*?(?:</\1|\Z)|<[^>]*+", re.IGNORECASE | re.DOTALL)
_LONGEST_TERMS = 64 * 1024
_PAYMENT_HEADERS = ("payment-required", "x-payment-required", "x-payment-requirements")
_PAYMENT_KEYS = ("x402Version", "accepts", "paymentRequirements")


def refusal(reply: Reply) -> Reason | None:
    if _is_bot_challenge(reply):
        return Reason.BOT_CHALLENGE
    challenged = challenge_header(reply.headers) is not None
    match reply.status:
        case 401:
            return Reason.CHALLENGE if challenged else Reason.BARE_401
        case 403:
            return Reason.CHALLENGE if challenged else Reason.FORBIDDEN
        case 402 if challenged or _has_payment_terms(reply):
            return Reason.PAYMENT
        case 400 if _ASKS_FOR_KEY.search(_text(reply)):
            return Reason.ASKS_FOR_KEY
        case 429:
            return Reason.RATE_LIMITED
        case 451:
            return Reason.FORBIDDEN
    return None


def _text(reply: Reply) -> bytes:
    """What a reader would see. An ordinary page may have an `apiKey` in its scripts."""
    text = reply.body[:_TEXT_READ]
    return _MARKUP.sub(b" ", text) if reply.is_page else text


def _is_bot_challenge(reply: Reply) -> bool:
    if any(name in reply.headers for name in _BOT_HEADERS):
        return True
    if not reply.is_page or challenge_header(reply.headers) is not None:
        return False
    text = reply.body[:_TEXT_READ]
    return bool(
        _BOT_TITLE.search(text) or (reply.status in (403, 503) and _BOT_SCRIPT.search(text))
    )


def _has_payment_terms(reply: Reply) -> bool:
    if any(name in reply.headers for name in _PAYMENT_HEADERS):
        return True
    terms = loose_json(reply.body[:_LONGEST_TERMS])
    # Over MCP the terms may ride in a JSON-RPC error.
    if isinstance(terms, dict) and isinstance(error := terms.get("error"), dict):
        terms = error["data"] if isinstance(error.get("data"), dict) else terms
    return isinstance(terms, dict) and any(key in terms for key in _PAYMENT_KEYS)
