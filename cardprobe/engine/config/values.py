"""One parser for each kind of setting. Each raises a ValueError that says what it expected."""

import codecs
import ipaddress
import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from cardprobe.core.text import user_path
from cardprobe.core.urls import parse_url, target_of

_SWITCH = {"1": True, "true": True, "yes": True, "on": True}
_SWITCH |= {"0": False, "false": False, "no": False, "off": False}
_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_MAX_SECONDS = 1_000_000
_MAX_FAILURES = 100


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text)) <= _MAX_SECONDS:
            return int(number) if number.is_integer() else number
    raise ValueError(f"a number of seconds from 0 to {_MAX_SECONDS:,}")


def deadline(text: str) -> float:
    if (number := seconds(text)) < 0.001:
        raise ValueError("a number of seconds above 0")
    return number


def whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise ValueError("a whole number")
    return int(text)


def encoding(text: str) -> str:
    with suppress(LookupError):
        return codecs.lookup(text).name
    raise ValueError("an encoding such as utf-8")


def positive(text: str) -> int:
    if whole(text) == 0:
        raise ValueError("a whole number above 0")
    return int(text)


def switch(text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise ValueError("1 or 0, true or false")
    return _SWITCH[text.lower()]


def day(text: str) -> str:
    with suppress(ValueError):
        return date.fromisoformat(text).isoformat()
    raise ValueError("a date such as 2026-04-17")


def url(text: str) -> str:
    if target_of(text) is None:
        raise ValueError("an http or https URL")
    return text


def base_url(text: str) -> str:
    """A service's URL. It is stored as the source of facts, so credentials and query are cut."""
    return parse_url(url(text)).url.partition("?")[0].rstrip("/")


def public_address(text: str) -> str:
    target = target_of(text)
    if target is None or "//" in target.path or {"?", "#", "\\"} & set(text):
        raise ValueError("an http or https URL with no query")
    return target.url.rstrip("/")


def url_list(text: str) -> tuple[str, ...]:
    """URLs that may hold commas, without the quotes and brackets that they were pasted in."""
    if pasted := re.match(r"""[\["'<]+""", text):
        marks = re.escape(pasted[0].translate(str.maketrans("[<", "]>")) + pasted[0])
        text = re.sub(rf"(?<![^\s,;])[{marks}]+|[{marks}]+(?![^\s,;])", " ", text)
    items = re.split(r"\s+|[,;](?=[A-Za-z][\w+.-]*://)", text)
    return tuple(filter(None, (item.rstrip(",;") for item in items)))


def words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def failures(text: str) -> int:
    if not 2 <= whole(text) <= _MAX_FAILURES:
        raise ValueError(f"from 2, which confirm an outage, to {_MAX_FAILURES}")
    return int(text)


def token(text: str) -> str:
    if not is_token(text):
        raise ValueError("a token, in ASCII with no spaces")
    return text


def is_token(text: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", text))


def contact(text: str) -> str:
    if not is_token(text) or not re.search(r"\w[.@]\w|://\w", text):
        raise ValueError("a URL or an e-mail address, in ASCII with no spaces")
    return text


def proxy(text: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(text)
        if text.isascii() and parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0:
            return text
    raise ValueError("a URL such as http://HOST:PORT or socks5h://HOST:PORT")


def address_and_port(text: str) -> str:
    """An IP address and a port, in the form that both libcurl and c-ares read."""
    host, _, port = text.replace("localhost:", "127.0.0.1:").rpartition(":")
    with suppress(ValueError):
        address = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
        if 0 < int(port) < 65536:
            return f"[{address}]:{int(port)}" if address.version == 6 else f"{address}:{int(port)}"
    raise ValueError("an IP address and a port, as in 127.0.0.1:8443 or [::1]:8443")


def name_servers(text: str) -> tuple[str, ...]:
    servers = text.replace(",", " ").split()
    return tuple(
        address_and_port(server if ":" in server else f"{server}:53") for server in servers
    )


def existing_file(text: str) -> Path:
    path = user_path(text)
    if not path.is_file():
        raise ValueError("a file that exists")
    return path


def trust_store(text: str) -> Path:
    import ssl  # slow to import, and `lint` must start fast

    path = existing_file(text)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError("a readable file of PEM certificates") from None
    return path
