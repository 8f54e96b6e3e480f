"""Entries of the opt-out list, and the URLs that each one covers.

A host or domain covers itself and every name under it. A URL covers that path on that host,
whatever the scheme, port, query or final slash: doubt is settled in favour of the owner.
"""

from collections.abc import Iterator
from urllib.parse import unquote

from cardprobe.urls import Target, parse_url


def entry_key(typed: str) -> str:
    """`host` or `host/path`. Raises BadUrl."""
    typed = typed.strip()
    target = parse_url(typed if "://" in typed else "https://" + typed.lstrip("*."))
    return target.host + _path(target)


def covering_keys(target: Target) -> Iterator[str]:
    """Every entry that would cover this target."""
    if path := _path(target):
        yield target.host + path
    labels = [target.host] if target.is_address else target.host.split(".")
    for start in range(len(labels)):
        yield ".".join(labels[start:])


def _path(target: Target) -> str:
    segments: list[str] = []
    for segment in unquote(target.path.partition("?")[0]).split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    return "".join(f"/{segment}" for segment in segments)
