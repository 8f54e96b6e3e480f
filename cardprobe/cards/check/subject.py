"""What a person means by the one thing that they typed."""

from dataclasses import dataclass
from enum import Enum, auto

from cardprobe.cards.discovery import CATALOG_PATH
from cardprobe.errors import InputError
from cardprobe.urls import BadUrl, parse_url

SERVER_CARD = "/server-card"


class Scope(Enum):
    SITE = auto()
    CARD = auto()
    ENDPOINT = auto()


@dataclass(frozen=True, slots=True)
class Subject:
    scope: Scope
    url: str
    """For a site, its origin."""


def read_subject(typed: str) -> Subject:
    typed = typed.strip()
    has_scheme = "://" in typed.partition("?")[0]
    try:
        target = parse_url(typed if has_scheme else "https://" + typed.removeprefix("//"))
    except BadUrl as error:
        raise InputError(f"give a domain or a URL, such as acme.com: {error}") from None
    if not has_scheme and target.host.endswith(".json"):
        raise InputError("check takes a domain or a URL; for a file, use `cardprobe lint`")
    if "{" in target.path:
        raise InputError("the URL has a {blank}: fill it in first")
    if target.path in ("/", CATALOG_PATH):
        return Subject(Scope.SITE, target.origin)
    path = target.path.partition("?")[0].rstrip("/").lower()
    is_card = "/.well-known/" in path or path.endswith((".json", SERVER_CARD))
    return Subject(Scope.CARD if is_card else Scope.ENDPOINT, target.url)
