"""URLs and domain names, parsed in one place so that checks and libcurl see one host."""

import functools
import ipaddress
import re
import socket
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urljoin, urlsplit

import idna

T = TypeVar("T")

DEFAULT_PORTS = {"http": 80, "https": 443}

_SPACE_OR_CONTROL = re.compile(r"[\x00-\x20\x7f]")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_PLAIN_URL = re.compile(
    r"(https?)://([a-z0-9.-]{1,253})(?::([1-5]?[1-9][0-9]{0,3}))?(/[A-Za-z0-9._~/-]{0,2000})"
)
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")
_PUNYCODE = re.compile(r"(?<![\w-])xn--([a-z0-9-]{1,59})(?![\w-])")
_ADDRESS = re.compile(r"(\w+://)?([^/?#]*)(.*)", re.DOTALL)
_VISIBLE_ASCII = "".join(map(chr, range(0x21, 0x7F)))
_MAX_URL_LENGTH = 65536


class BadUrl(ValueError):
    """A URL that can't be sent. The message says why."""


@dataclass(frozen=True, slots=True)
class Target:
    """What a URL asks for, without its credentials and fragment."""

    scheme: str
    host: str
    """Lower-case ASCII with no final dot, or an IP address in its standard spelling."""
    port: int
    path: str
    """The path and the query."""

    @property
    def is_address(self) -> bool:
        return ":" in self.host or self.host.rpartition(".")[2].isdigit()

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}"

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def bare_path(self) -> str:
        """The path without its query and any final slash."""
        return self.path.partition("?")[0].rstrip("/")


@functools.lru_cache(maxsize=1024)
def parse_url(url: str) -> Target:
    """Raises BadUrl unless this is an http or https URL that can be sent."""
    if plain := _PLAIN_URL.fullmatch(url):  # nearly all are, and urlsplit is slow
        scheme, host, digits, path = plain.groups()
        return Target(scheme, _canonical_host(host), int(digits or DEFAULT_PORTS[scheme]), path)
    if _SPACE_OR_CONTROL.search(url):
        raise BadUrl("it holds a space or a control character")
    if len(url) > _MAX_URL_LENGTH:
        raise BadUrl("it is too long")
    try:
        parts = urlsplit(url)
        port = parts.port
        path = quote((parts.path or "/") + (f"?{parts.query}" * bool(parts.query)), _VISIBLE_ASCII)
    except ValueError as error:
        raise BadUrl(str(error)) from None
    if parts.scheme not in DEFAULT_PORTS:
        raise BadUrl("it does not begin with http:// or https://")
    if port == 0 or "\\" in parts.netloc:
        raise BadUrl("its host or port is malformed")
    host = _canonical_host(unquote(parts.hostname or ""))
    if (":" in host) != ("[" in parts.netloc.rpartition("@")[2]):
        raise BadUrl("only an IPv6 address goes in brackets, and it needs them")
    return Target(parts.scheme, host, port or DEFAULT_PORTS[parts.scheme], path)


def target_of(url: str) -> Target | None:
    try:
        return parse_url(url)
    except BadUrl:
        return None


def probeable(url: str) -> Target | None:
    """The target by which the ledger knows an endpoint, or None for a bad URL or a template."""
    return None if "{" in url else target_of(url)


def join_url(base: str, reference: str) -> str:
    """Resolves a reference. A malformed one is returned as it is, to be refused as a bad URL."""
    try:
        return urljoin(base, reference.strip())
    except ValueError:
        return reference


def host_of(url: str) -> str | None:
    target = target_of(url)
    return target.host if target else None


def readable(address: str) -> str:
    """Returns a URL or a host in its own letters: punycode and percent signs are decoded."""
    if "xn--" not in address and "%" not in address:
        return address
    scheme, host, rest = _ADDRESS.findall(address)[0]
    return f"{scheme}{_PUNYCODE.sub(_decoded, host)}{unquote(rest)}"


def _decoded(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[1].encode().decode("punycode").encode().decode()  # no lone surrogates
    return label[0]


def hosts_in_turn(urls: Iterable[str]) -> list[str]:
    """Every host's first URL, then every host's second: a host with many holds up no other."""
    return in_turn(urls, host_of)


def in_turn(things: Iterable[T], host: Callable[[T], str | None]) -> list[T]:
    taken: Counter[str | None] = Counter()

    def turn(thing: T) -> int:
        taken[key := host(thing)] += 1
        return taken[key]

    return sorted(things, key=turn)


def normalise_domain(typed: str) -> str:
    """The host in a domain as people type it: capitals, scheme, path, final dot, any letters.

    The result is safe in a file name. Raises BadUrl.
    """
    typed = typed.strip()
    target = parse_url(typed if "://" in typed else "https://" + typed.removeprefix("//"))
    if ":" in target.host:
        raise BadUrl("an IPv6 address is not a domain")
    return target.host


def registrable_domain(host: str) -> str:
    """The domain under a public suffix. Under an unlisted suffix, it is the last two labels."""
    parts = _suffix_splitter()(host)
    if parts.ipv4 or ":" in host:
        return host
    return str(parts.top_domain_under_public_suffix) or ".".join(host.split(".")[-2:])


def has_public_ending(host: str) -> bool:
    return bool(_suffix_splitter()(host).suffix)


@functools.lru_cache(maxsize=4096)
def site_of(host: str) -> tuple[str, bool]:
    """The registrable domain or a hosting platform's tenant, and whether it is a tenant."""
    parts = _suffix_splitter()(host, include_psl_private_domains=True)
    if not parts.is_private:
        return registrable_domain(host), False
    return str(parts.top_domain_under_public_suffix) or host, True


@functools.cache
def _suffix_splitter() -> Callable[..., Any]:
    import tldextract  # slow to import, and most commands never need it

    return tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


def _canonical_host(host: str) -> str:
    try:
        if ":" in host:
            return str(ipaddress.IPv6Address(host.partition("%")[0]))
        if not host.isascii():
            labels = idna.uts46_remap(host, std3_rules=False).split(".")
            host = ".".join(_ascii_label(label) for label in labels)
        host = host.lower().removesuffix(".")
        if len(host) > 253 or not _HOST_NAME.fullmatch(host):
            raise ValueError(host)
        if _NUMBER.fullmatch(host.rpartition(".")[2]):
            # Decimal, octal, hex and short forms all name an IPv4 address.
            return socket.inet_ntoa(socket.inet_aton(host))
    except (ValueError, OSError):
        raise BadUrl("it has no valid host name") from None
    return host


def _ascii_label(label: str) -> str:
    # Not idna.encode: it refuses names that browsers and libcurl reach, such as those with emoji.
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()
