"""Entries of the opt-out list, and the URLs that each one covers.

    a.example       that name and every name under it
    a.example/*     that host alone
    a.example/mcp   that path on that host, whatever the scheme, port, query or final slash

Doubt is settled in favour of the owner.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from urllib.parse import quote, unquote_to_bytes

from cardprobe.urls import Target, parse_url

DNS_LABEL = "_cardprobe"


class Source(StrEnum):
    REQUEST = "request"
    DNS = "dns"
    ROBOTS = "robots"


def entry_key(typed: str) -> str:
    """Raises BadUrl."""
    typed = typed.strip()
    target = parse_url(typed if "://" in typed else "https://" + typed.lstrip("*."))
    return host_key(target) if target.path == "/*" else _host(target) + _path(target)


def endpoint_key(target: Target) -> str:
    return _host(target) + (_path(target) or "/")


def host_key(target: Target) -> str:
    return _host(target) + "/*"


def covering_keys(target: Target) -> Iterator[str]:
    """Every entry that would cover this target."""
    yield endpoint_key(target)
    yield host_key(target)
    labels = [_host(target)] if target.is_address else target.host.split(".")
    for start in range(len(labels)):
        yield ".".join(labels[start:])


def says_opt_out(txt_records: Iterable[bytes]) -> bool:
    return any(record.strip(b' "').lower() in (b"optout", b"opt-out") for record in txt_records)


def _host(target: Target) -> str:
    return f"[{target.host}]" if ":" in target.host else target.host


def _path(target: Target) -> str:
    segments: list[bytes] = []
    for segment in unquote_to_bytes(target.path.partition("?")[0]).split(b"/"):
        if segment == b"..":
            del segments[-1:]
        elif segment not in (b"", b"."):
            segments.append(segment)
    return "".join(f"/{quote(segment, safe=':@,=+')}" for segment in segments)
