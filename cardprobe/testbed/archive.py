"""A stand-in for the Internet Archive's CDX server. It knows exact matches only."""

import base64
import hashlib
import json
import re
from collections import defaultdict, deque
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from cardprobe.jsontext import Json
from cardprobe.testbed.routes import NOT_FOUND
from cardprobe.testbed.seen import Seen

HOST = "archive.test"
PATH = "/cdx/search/cdx"

_EXCLUDED = (
    b"org.archive.util.io.RuntimeIOException: org.archive.wayback.exception."
    b"AdministrativeAccessControlException: Blocked Site Error\n"
)


class _Row(NamedTuple):
    urlkey: str
    timestamp: str
    original: str
    mimetype: str
    statuscode: str
    digest: str
    length: str


class Archive:
    def __init__(self) -> None:
        self._rows: defaultdict[str, list[_Row]] = defaultdict(list)
        self._excluded: set[str] = set()
        self._failures: deque[Json] = deque()

    def add(
        self, url: str, timestamp: str, mimetype: str = "application/json", status: str = "200"
    ) -> None:
        """Record a capture. The timestamp is yyyyMMddHHmmss."""
        key = _url_key(url)
        digest = base64.b32encode(hashlib.sha256(url.encode()).digest()[:20]).decode()
        self._rows[key].append(_Row(key, timestamp, url, mimetype, str(status), digest, "512"))

    def exclude(self, domain: str) -> None:
        """Refuse questions about a domain and its subdomains."""
        self._excluded.add(_site_key(domain))

    def fail_next(
        self,
        status: int,
        times: int = 1,
        retry_after: int | str | None = None,
        body: bytes = b"try again later\n",
    ) -> None:
        route = _route(status, body)
        if retry_after is not None:
            route["headers"]["Retry-After"] = retry_after
        self._failures.extend([route] * times)

    def route_for(self, request: Seen) -> Json:
        path, _, query = request.path.partition("?")
        if path != PATH:
            return NOT_FOUND
        if self._failures:
            return self._failures.popleft()
        try:
            return self._search(parse_qs(query))
        except (ValueError, re.error) as error:
            return _route(400, f"{error}\n".encode())

    def _search(self, query: dict[str, list[str]]) -> Json:
        options = {name: values[-1] for name, values in query.items()}
        url = options.get("url")
        if not url:
            raise ValueError("url is required")
        if options.get("matchType", "exact") != "exact" or "*" in (url[0], url[-1]):
            raise ValueError("only exact matches are supported")
        site = _site_key(url)
        if any(f"{site},".startswith(f"{excluded},") for excluded in self._excluded):
            return _route(403, _EXCLUDED)

        rows = sorted(self._rows.get(_url_key(url), []))
        for condition in query.get("filter", []):
            rows = [row for row in rows if _passes(row, condition)]
        if "limit" in options:
            limit = int(options["limit"])
            rows = rows[:limit] if limit >= 0 else rows[limit:]
        if options.get("output") == "json":
            table = [_Row._fields, *rows] if rows else []
            return _route(200, f"{json.dumps(table)}\n".encode(), "application/json")
        return _route(200, "".join(" ".join(row) + "\n" for row in rows).encode())


def _passes(row: _Row, condition: str) -> bool:
    """A filter is `[!][field:]regex`. Without a field it is matched against the whole line."""
    wanted = condition.removeprefix("!")
    field, _, pattern = wanted.partition(":")
    if field in _Row._fields:
        matched = re.fullmatch(pattern, getattr(row, field))
    else:
        matched = re.fullmatch(wanted, " ".join(row))
    return bool(matched) != condition.startswith("!")


def _without_scheme(url: str) -> str:
    return re.sub(r"^(https?://)?", "//", url.lower())


def _site_key(url: str) -> str:
    host = re.sub(r"^www\d*\.", "", urlsplit(_without_scheme(url)).hostname or "")
    return ",".join(reversed(host.split(".")))


def _url_key(url: str) -> str:
    parts = urlsplit(_without_scheme(url))
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    query = f"?{parts.query}" if parts.query else ""
    return f"{_site_key(url)}{port}){parts.path or '/'}{query}"


def _route(status: int, body: bytes, media_type: str = "text/plain") -> Json:
    return {
        "status": status,
        "headers": {"Content-Type": media_type},
        "chunks": [{"base64": base64.b64encode(body).decode()}],
    }
