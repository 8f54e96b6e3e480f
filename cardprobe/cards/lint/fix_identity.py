"""Repairs the fields that say which server a card is about."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from cardprobe.cards.lint.draft import Draft
from cardprobe.cards.lint.location import UNKNOWN_HOST
from cardprobe.cards.lint.schema import MAX_TEXT, fits
from cardprobe.cards.model import Card
from cardprobe.cards.validity import SCHEMA_URL, declares_schema
from cardprobe.jsontext import Json, dig
from cardprobe.urls import host_of

_HOLDERS = ("serverInfo", "server_info", "server", "info", "mcp", "metadata")
_FORGES = {"github.com": "github", "gitlab.com": "gitlab", "bitbucket.org": "bitbucket"}


def fix_identity(draft: Draft, card: Card, card_url: str) -> None:
    _fix_version(draft)
    draft.put("$schema", SCHEMA_URL, "to the current standard's")
    _fix_name(draft, card, card_url)
    _fix_description(draft)
    _fix_repository(draft)


def _stated_elsewhere(document: Json, field: str) -> Iterator[tuple[str, Any]]:
    for path in (*((holder, field) for holder in _HOLDERS), (f"server_{field}",)):
        value = dig(document, *path)
        if isinstance(value, str) and value.strip():
            yield ".".join(path), value


def _fix_version(draft: Draft) -> None:
    own = draft.document.get("version")
    if fits("version", own) and declares_schema(draft.document):
        return
    # In older formats the top-level version is the format's own, so the server's comes first.
    for where, version in _stated_elsewhere(draft.document, "version"):
        if fits("version", version):
            draft.put("version", version, f'to {version}, from "{where}"')
            return
    if type(own) in (int, float):
        draft.put("version", str(own), "in quotes", keep_old=False)
    elif not fits("version", own):
        draft.put("version", "0.0.0", "to 0.0.0")
        draft.unknown.append('the server\'s "version": replace 0.0.0 with the real one')


def _fix_name(draft: Draft, card: Card, card_url: str) -> None:
    old = draft.document.get("name")
    if fits("name", old):
        return
    if fits("name", card.name):
        draft.put("name", card.name, f"to {card.name}")
        return
    hosts = map(host_of, [card_url, *(endpoint.url for endpoint in card.endpoints)])
    host = next((host for host in hosts if host and host != UNKNOWN_HOST), None)
    namespace = _slug(".".join(reversed((host or "").removeprefix("www.").split("."))))
    if not namespace:
        draft.unknown.append('your domain, with which "name" begins: pass --url')
        return
    display = old if isinstance(old, str) and old.strip() else card.name
    name = f"{namespace.replace('_', '-')}/{_slug(display or '') or 'server'}"
    if not display:
        draft.unknown.append(f'the server\'s "name": {name} is made from the domain')
    elif "title" not in draft.document and fits("title", display):
        draft.put("title", display, f'to the display name, "{display}"')
    draft.put("name", name, f"to {name}", keep_old=old != draft.document.get("title"))


def _slug(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9._]+", "-", unaccented.lower())[:99].strip("-.")


def _fix_description(draft: Draft) -> None:
    own = draft.document.get("description")
    if fits("description", own):
        return
    if isinstance(own, str) and own.strip():
        draft.put("description", _shortened(own), f"to fit in {MAX_TEXT} characters")
    elif stated := next(_stated_elsewhere(draft.document, "description"), None):
        draft.put("description", _shortened(stated[1]), f'from "{stated[0]}"')
    else:
        draft.put("description", "An MCP server.", 'to "An MCP server."')
        draft.unknown.append(f'a "description": say what it does in up to {MAX_TEXT} characters')


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= MAX_TEXT:
        return text
    sentences, stop, _ = text[: MAX_TEXT + 1].rpartition(". ")
    if stop and len(sentences) > MAX_TEXT // 3:
        return sentences + "."
    return text[: MAX_TEXT - 1].rsplit(" ", 1)[0] + "…"


def _fix_repository(draft: Draft) -> None:
    own = draft.document.get("repository")
    repository: Any = {"url": own} if isinstance(own, str) else own
    url = dig(repository, "url")
    if isinstance(url, str) and (host := host_of(url.removeprefix("git+"))):
        repaired = {**repository, "source": repository.get("source", _FORGES.get(host, host))}
        draft.put("repository", repaired, 'to have a "url" and a "source"', keep_old=False)
