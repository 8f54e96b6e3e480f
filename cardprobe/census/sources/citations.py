"""What a list cites. Markdown, JSON, CSV, HTML and plain text are all read as text."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from cardprobe.census.entry import github_repository
from cardprobe.census.facts import Kind, Need, remote_subject
from cardprobe.census.sources.asking import MAX_REDIRECTS, MIB, Lookup, Unknown
from cardprobe.census.sources.rows import is_name
from cardprobe.census.sources.strings import MAX_URL
from cardprobe.urls import join_url, parse_url, target_of
from cardprobe.wire import Ask

MAX_BYTES = 64 * MIB

_JSON_ESCAPE = re.compile(r"\\(?:u00([2-7][0-9a-fA-F])|(/)|[nrt])")
# Only with its semicolon, or `&region=` in a URL would become a sign.
_ENTITY = re.compile(r"&#?\w{1,8};")
_WORD = re.compile(r"[^\s<>\"'`|\\()\[\],;*“”]+")
_URL = re.compile(r"https?://.*", re.IGNORECASE)
_IN_REGISTRY_URL = re.compile(r"/servers/([^/?#]+/[^/?#]+)")


def cited_in(text: str) -> set[Need]:
    text = _JSON_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[2] or " ", text)
    text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    words = {match[0].rstrip(".:!?") for match in _WORD.finditer(text) if "/" in match[0]}
    return {need for word in words if len(word) <= MAX_URL for need in _meanings(word)}


def download(url: str) -> Lookup[bytes]:
    """The guard lets the operator's own origin through, and no other that it redirects to."""
    origin = parse_url(url).origin
    for _ in range(MAX_REDIRECTS + 1):
        if (target := target_of(url)) is None:
            raise Unknown("it redirected to a bad URL")
        reply = yield Ask(target.url, max_bytes=MAX_BYTES, from_setting=target.origin == origin)
        if reply.redirects_to:
            url = join_url(target.url, reply.redirects_to)
        elif reply.status != 200:
            raise Unknown(f"it answered {reply.status}")
        elif reply.truncated:
            raise Unknown(f"it is larger than {MAX_BYTES // MIB} MiB")
        else:
            return reply.body
    raise Unknown("it redirected too often")


def _meanings(word: str) -> Iterator[Need]:
    url = _URL.search(word)
    if repository := github_repository(url[0] if url else word):
        yield Kind.REPOSITORY, repository
    elif url and word.isprintable() and (target := target_of(url[0])):
        yield Kind.REMOTE, remote_subject(target.url)
        if (linked := _IN_REGISTRY_URL.search(unquote(target.path))) and _is_listed(linked[1]):
            yield Kind.REGISTRY, linked[1]
    elif _is_listed(word):
        yield Kind.REGISTRY, word


def _is_listed(name: str) -> bool:
    """A namespace is a reversed domain, which tells a name from `and/or`."""
    return is_name(name) and "." in name.partition("/")[0]
