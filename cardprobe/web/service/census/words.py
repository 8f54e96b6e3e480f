"""How the census's pages word and link what is on a card."""

import json
from urllib.parse import quote

from cardprobe.census.facts import Fact
from cardprobe.census.findings import why_unknown
from cardprobe.jsontext import Json
from cardprobe.protocol.states import State
from cardprobe.urls import target_of
from cardprobe.web.service.words import DASH


def in_path(name: str) -> str:
    """A browser would resolve a last segment of dots."""
    return quote(name, ":" if name.endswith(".") else "/:", errors="replace")


def web_link(claimed: str) -> str | None:
    """As it would be sent, so that credentials or odd spelling can't disguise the host."""
    target = target_of(claimed)
    return target.url if target else None


def remote_revision(remote: Json) -> str:
    return "gated" if remote["state"] == State.GATED else remote["revision"] or DASH


def unknown_because(fact: Json) -> str:
    return why_unknown(Fact(**fact))


def as_said(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
