"""Turns what a visitor typed or pasted into LIKE patterns, and folds the text that they match."""

import re
import unicodedata
from collections.abc import Iterator

from cardprobe.core.urls import Target, readable, target_of

_AROUND_A_LINK = "<>()\"'`.,;"


def folded(text: str) -> str:
    """Returns one spelling for all cases of a text, and all ways to compose its letters."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def patterns_for(typed: str) -> list[str]:
    """Returns the patterns for a URL or a name. The first is the text itself, anywhere."""
    bare = typed.strip(_AROUND_A_LINK)
    found = [f"%{_literal(typed)}%", *_as_address(bare if "." in bare else typed)]
    return [pattern for pattern in dict.fromkeys(found) if "\0" not in pattern]


def domain_in(typed: str) -> str:
    """Returns the pattern for a domain, which may be pasted as its home page's URL."""
    target = _target_of(typed) if "/" in typed else None
    return _literal(target.host) if target and target.path == "/" else f"%{_literal(typed)}%"


def _as_address(typed: str) -> Iterator[str]:
    """Its scheme, login, default port, final slash and fragment make no difference."""
    is_path = typed.startswith("/") and not typed.startswith("//")
    target = _target_of("any.invalid" * is_path + typed)
    if target is None or not ("/" in typed or "xn--" in target.host):
        yield f"%{_literal(readable(typed))}%"
        return
    site = "" if is_path else target.origin.partition("://")[2]
    path, mark, query = target.path.partition("?")
    if "/" not in typed and not mark:
        yield f"%{_literal(readable(site))}%"
        return
    for spell in str, readable:
        host = "://" * ("://" in typed) + spell(site)
        bare, asked = _literal(host + spell(path.rstrip("/"))), _literal(spell(mark + query))
        if mark:  # a URL with no query matches too, since pasted links gather parameters
            yield from (f"%{bare}{end}" for end in ("", "/", f"{asked}%", f"/{asked}%"))
        elif path.endswith("/"):
            yield from (f"%{bare}{end}" for end in ("", "/%", "?%"))
        else:
            yield f"%{bare}%"


def _target_of(typed: str) -> Target | None:
    return target_of(typed if "://" in typed else f"https://{typed}")


def _literal(text: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", folded(text))
