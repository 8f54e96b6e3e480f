"""One GET of a place where a card might stand, through redirects, and what came of it."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum

from cardprobe.protocol.refusals import refusal
from cardprobe.protocol.states import Reason
from cardprobe.rule.card import MAX_CARD_BYTES
from cardprobe.urls import join_url
from cardprobe.wire import Ask, Failure, Reply

MAX_REDIRECTS = 5
CARD_MEDIA_TYPE = "application/mcp-server-card+json"
ACCEPT = f"{CARD_MEDIA_TYPE}, application/ai-catalog+json, application/json, */*;q=0.1"

# Any other status, such as 406 or 202, is as likely to come from a filter in front of the site.
_NOT_THERE = (204, 400, 404, 405, 410)
_ENOUGH_OF_A_PAGE = 16 * 1024
_LOGIN_URL = re.compile(
    r"[/.](log-?in|sign[-_]?in|sso|auth|authorize|oauth2?|password|cloudflareaccess)\b", re.I
)


class Answered(StrEnum):
    """What a place answered. Where nothing did, its `Failure` stands instead."""

    CARD = "card"
    CATALOG = "catalog"

    NOT_FOUND = "not_found"
    HTML = "html"
    NOT_A_CARD = "not_a_card"

    OTHER_STATUS = "other_status"
    LOGIN = "login"
    FORBIDDEN = "forbidden"
    BOT_CHALLENGE = "bot_challenge"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    TOO_LARGE = "too_large"
    CATALOG_TOO_NEW = "catalog_too_new"
    CATALOG_TOO_BIG = "catalog_too_big"


Outcome = Answered | Failure

SHOWS_ABSENCE = (Answered.HTML, Answered.NOT_A_CARD, Answered.NOT_FOUND)

_BY_REFUSAL = {
    Reason.BOT_CHALLENGE: Answered.BOT_CHALLENGE,
    Reason.RATE_LIMITED: Answered.RATE_LIMITED,
    Reason.FORBIDDEN: Answered.FORBIDDEN,
}


@dataclass(slots=True)
class Fetch:
    url: str
    final_url: str
    reply: Reply
    outcome: Outcome
    """NOT_A_CARD for any whole 200 that is not HTML, until a reader says better."""

    @property
    def has_document(self) -> bool:
        return self.outcome in (Answered.NOT_A_CARD, Answered.CARD, Answered.CATALOG)


def fetch(url: str, max_bytes: int = MAX_CARD_BYTES) -> Generator[Ask, Reply, Fetch]:
    final_url = url
    for _ in range(MAX_REDIRECTS + 1):
        asked = final_url
        reply = yield Ask(asked, headers={"Accept": ACCEPT}, max_bytes=max_bytes, watch=_page_watch)
        if not reply.redirects_to:
            return Fetch(url, asked, reply, _outcome(reply, asked if asked != url else None))
        final_url = join_url(asked, reply.redirects_to)
    return Fetch(url, asked, reply, Answered.TOO_MANY_REDIRECTS)


def _outcome(reply: Reply, redirected_to: str | None) -> Outcome:
    if reply.status is None:
        return reply.failure or Failure.EMPTY_REPLY
    if refused := refusal(reply):
        return _BY_REFUSAL.get(refused, Answered.LOGIN)
    if reply.status >= 500 or reply.status == 408:
        return Answered.SERVER_ERROR
    if reply.status != 200:
        return Answered.NOT_FOUND if reply.status in _NOT_THERE else Answered.OTHER_STATUS
    if "html" in reply.media_type or reply.is_page:
        at_login = redirected_to and _LOGIN_URL.search(redirected_to.partition("?")[0])
        return Answered.LOGIN if at_login else Answered.HTML
    if reply.truncated:
        return reply.failure or Answered.TOO_LARGE
    return Answered.NOT_A_CARD


def _page_watch() -> Callable[[bytes], bool]:
    """Most sites answer every path with a page, and there is no need to read it all."""
    start = bytearray()

    def has_enough(chunk: bytes) -> bool:
        start.extend(chunk[: _ENOUGH_OF_A_PAGE - len(start)])
        return len(start) == _ENOUGH_OF_A_PAGE and start.lstrip().startswith(b"<")

    return has_enough
