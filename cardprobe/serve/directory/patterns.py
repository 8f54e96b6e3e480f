"""Turns what a visitor typed or pasted into LIKE patterns, and folds the text that they match."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from cardprobe.core.urls import target_of

_PUNYCODE = re.compile(r"(?<![\w-])xn--([a-z0-9-]{1,59})(?![\w-])")
_ADDRESS = re.compile(r"(\w+://)?([^/?#]*)(.*)", re.DOTALL)


def readable(address: str) -> str:
    """Returns a URL or a host in its own letters: punycode and percent signs are decoded."""
    if "xn--" not in address and "%" not in address:
        return address
    scheme, host, rest = _ADDRESS.findall(address)[0]
    return f"{scheme}{_PUNYCODE.sub(_decoded, host)}{unquote(rest)}"


def folded(text: str) -> str:
    """Returns one spelling for all cases of a text, and all ways to compose its letters."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def patterns_for(typed: str) -> list[str]:
    """Returns the patterns for a URL or a name. The first is the text itself, anywhere."""
    found = [f"%{_literal(typed)}%", *_as_address(typed)]
    return [pattern for pattern in dict.fromkeys(found) if "\0" not in pattern]


def domain_in(typed: str) -> str:
    """Returns the pattern for a domain, which may be pasted as its home page's URL."""
    target = target_of(typed if "://" in typed else f"https://{typed}") if "/" in typed else None
    return _literal(target.host) if target and target.path == "/" else f"%{_literal(typed)}%"


def _as_address(typed: str) -> Iterator[str]:
    """Its scheme, login, default port, final slash and fragment make no difference."""
    target = target_of(typed if "://" in typed else f"https://{typed}")
    if target is None or not ("/" in typed or "xn--" in target.host):
        yield f"%{_literal(readable(typed))}%"
        return
    start = "://" * ("://" in typed) + target.origin.partition("://")[2]
    path, mark, query = target.path.partition("?")
    if "/" not in typed and not mark:
        yield f"%{_literal(readable(start))}%"
        return
    for spell in str, readable:
        host = "://" * start.startswith(":") + spell(start.removeprefix("://"))
        bare, asked = _literal(host + spell(path.rstrip("/"))), _literal(spell(mark + query))
        if mark:  # a URL with no query matches too, since pasted links gather parameters
            yield from (f"%{bare}{end}" for end in ("", "/", f"{asked}%", f"/{asked}%"))
        elif path.endswith("/"):
            yield from (f"%{bare}{end}" for end in ("", "/%", "?%"))
        else:
            yield f"%{bare}%"


def _literal(text: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", folded(text))


def _decoded(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[1].encode().decode("punycode").encode().decode()  # no lone surrogates
    return label[0]
