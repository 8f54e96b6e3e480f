"""One parser for each kind of setting. Each raises a ValueError that says what it expected."""

import codecs
import ipaddress
import math
import re
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from cardprobe.text import user_path
from cardprobe.urls import parse_url, target_of

_SWITCH = {"1": True, "true": True, "yes": True, "on": True}
_SWITCH |= {"0": False, "false": False, "no": False, "off": False}
_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_MAX_SECONDS = 1_000_000


def seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number <= _MAX_SECONDS:
        raise ValueError(f"a number of seconds from 0 to {_MAX_SECONDS:,}")
    return int(number) if number.is_integer() else number


def deadline(text: str) -> float:
    number = seconds(text)
    if number < 0.001:
        raise ValueError("a number of seconds above 0")
    return number


def whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise ValueError("a whole number")
    return int(text)


def encoding(text: str) -> str:
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise ValueError("an encoding such as utf-8") from None


def positive(text: str) -> int:
    if whole(text) == 0:
        raise ValueError("a whole number above 0")
    return int(text)


def switch(text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise ValueError("1 or 0, true or false")
    return _SWITCH[text.lower()]


def day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("a date such as 2026-04-17") from None


def url(text: str) -> str:
    if target_of(text) is None:
        raise ValueError("an http or https URL")
    return text


def base_url(text: str) -> str:
    """Without what may be secret, since it is stored as the source of facts."""
    return parse_url(url(text)).url.partition("?")[0].rstrip("/")


def token(text: str) -> str:
    if not is_token(text):
        raise ValueError("a token, in ASCII with no spaces")
    return text


def is_token(text: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", text))


def contact(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text) or not re.search(r"\w[.@]\w|://\w", text):
        raise ValueError("a URL or an e-mail address, in ASCII with no spaces")
    return text


def proxy(text: str) -> str:
    try:
        parts = urlsplit(text)
        if text.isascii() and parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0:
            return text
    except ValueError:
        pass
    raise ValueError("a URL such as http://HOST:PORT or socks5h://HOST:PORT")


def address_and_port(text: str) -> str:
    """In the form that both libcurl and c-ares read."""
    host, _, port = text.replace("localhost:", "127.0.0.1:").rpartition(":")
    try:
        address = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
        if 0 < int(port) < 65536:
            return f"[{address}]:{int(port)}" if address.version == 6 else f"{address}:{int(port)}"
    except ValueError:
        pass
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
