"""One domain, URL or opt-out as a person typed it. Each function gives None for anything else.

These are stricter than `cardprobe.urls`, to which a word, a date or an e-mail address can all name
a host. In a list those are titles and other columns.
"""

import re

from cardprobe.urls import BadUrl, normalise_domain, target_of

CLEAN_DOMAIN = re.compile(r"(?:[a-z0-9-]{1,63}+\.)++[a-z][a-z0-9-]{0,62}+")
"""One that needs no normalising, unless it is over MAX_DOMAIN_LENGTH."""
MAX_DOMAIN_LENGTH = 253

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_AUTHORITY_END = re.compile(r"[/?#]")
_TEMPLATE = re.compile(r'https?://[^\s"]+', re.IGNORECASE)
_BARE_IPV6 = re.compile(r"[0-9a-f]*(?::[0-9a-f]*){2,7}", re.IGNORECASE)
_WILDCARD = re.compile(r"^(https?://)?\*?\.", re.IGNORECASE)


def typed_domain(text: str) -> str | None:
    if len(text) <= MAX_DOMAIN_LENGTH and CLEAN_DOMAIN.fullmatch(text):
        return text
    url = _with_scheme(text)
    try:
        domain = normalise_domain(url or "")
    except BadUrl:
        return None
    return domain if "." in domain or domain == "localhost" else None


def typed_url(text: str) -> str | None:
    url = _with_scheme(text)
    if url is None:
        return None
    if "{" in url:
        return url if _TEMPLATE.fullmatch(url) and url.isprintable() else None
    return url if target_of(url) else None


def typed_entry(text: str) -> str | None:
    text = _WILDCARD.sub(r"\1", text)
    if _BARE_IPV6.fullmatch(text):
        text = f"[{text}]"
    url = _with_scheme(text)
    return text if url and target_of(url) else None


def has_scheme(text: str) -> bool:
    return bool(_SCHEME.match(text))


def _with_scheme(text: str) -> str | None:
    if has_scheme(text):
        return text
    url = "https://" + text.removeprefix("//")
    authority = _AUTHORITY_END.split(text.removeprefix("//"), maxsplit=1)[0]
    if "@" in authority:
        return None
    if "{" in authority:
        return url
    target = target_of("https://" + authority)
    if target is None:
        return None
    if target.is_address:
        # 42, 1.5 and 01.02.2024 are all odd spellings of IPv4 addresses.
        return url if ":" in target.host or authority.startswith(target.host) else None
    return url if "." in target.host or target.host == "localhost" else None
