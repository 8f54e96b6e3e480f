"""robots.txt by RFC 9309.

Protego matches the paths. The groups are chosen here, because Protego would apply a group named
`card` to cardprobe, and can't say whether a rule names us or `*`.
"""

import re
import zlib
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from protego import Protego

from cardprobe.wire import Failure, Reply

TOKEN = "cardprobe"
MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5

_LINE_END = re.compile(r"\r\n|\r|\n")
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[A-Za-z_-][\w-]*")
_AFTER_CONNECTING = (
    Failure.EMPTY_REPLY,
    Failure.RESET,
    Failure.BAD_HTTP,
    Failure.HEADERS_TOO_LARGE,
)
_RULES = ("allow", "disallow")


class Ruling(Enum):
    ALLOWED = auto()
    DISALLOWED_FOR_ALL = auto()
    DISALLOWED_FOR_US = auto()


@dataclass(frozen=True, slots=True)
class Robots:
    rules: bytes = b""
    """Compressed text: a watcher keeps one for each host, and parsed they are many times larger."""
    names_us: bool = False
    failure: Failure | None = None
    """Why the file could not be had. Then nothing may be asked."""
    detail: str = ""

    def ruling(self, url: str) -> Ruling:
        if not self.rules or _parsed(self.rules).can_fetch(_plain_query(url), TOKEN):
            return Ruling.ALLOWED
        return Ruling.DISALLOWED_FOR_US if self.names_us else Ruling.DISALLOWED_FOR_ALL


def read_robots(reply: Reply, *, redirected: bool = False) -> Robots:
    """From the last reply of the fetch. A redirect that was not followed counts as no file."""
    # Where something else stalls at this path, such as a catch-all event stream, it is no file.
    cut_off = reply.ok and reply.failure and reply.media_type in ("text/plain", "")
    if reply.status is None or cut_off:
        # A host that has answered, even if only to hang up on this path, is not shown to be down.
        answered = redirected or reply.status is not None or reply.failure in _AFTER_CONNECTING
        ours = reply.failure == Failure.LOCAL_FAULT
        failure = reply.failure if ours or not answered else Failure.ROBOTS_UNAVAILABLE
        return Robots(failure=failure, detail=f"robots.txt: {reply.detail or reply.failure}")
    if reply.status >= 500:
        return Robots(failure=Failure.ROBOTS_UNAVAILABLE, detail=f"robots.txt: HTTP {reply.status}")
    if not reply.ok:
        return Robots()
    lines = _LINE_END.split(reply.body.decode("utf-8-sig", "replace"))
    groups = _groups(lines[:-1] if reply.truncated else lines)
    rules = groups.get(TOKEN, groups.get("*"))
    if not rules:
        return Robots()
    return Robots(zlib.compress("\n".join(["user-agent: *", *rules]).encode()), TOKEN in groups)


@lru_cache(maxsize=512)
def _parsed(rules: bytes) -> Protego:
    return Protego.parse(zlib.decompress(rules).decode())


def _plain_query(text: str) -> str:
    """In a query %2F is a slash like any other, but Protego tells them apart as in a path."""
    path, mark, query = text.partition("?")
    return path + mark + query.replace("%2F", "/").replace("%2f", "/")


def _groups(lines: list[str]) -> dict[str, list[str]]:
    """The rules for us and for `*`. Groups with the same name merge."""
    groups: dict[str, list[str]] = {}
    agents: set[str] = set()
    had_rule = False
    for line in lines:
        key, _, value = line.partition("#")[0].partition(":")
        key, value = key.strip().lower(), value.strip()
        if key == "user-agent":
            if had_rule:
                agents, had_rule = set(), False
            token = _PRODUCT_TOKEN.match(value.lower())
            if token and token[0] in (TOKEN, "*"):
                agents.add(token[0])
                groups.setdefault(token[0], [])
        elif key in _RULES:
            had_rule = True
            if key == "allow" and value.endswith("/index.html"):
                value += "*"  # or Protego would allow the folder too
            for agent in agents:
                groups[agent].append(f"{key}: {_plain_query(value)}")
    return groups
