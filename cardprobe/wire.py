"""One HTTP exchange as plain data: what spiders ask for, and what the judging functions read."""

import base64
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import StrEnum
from urllib.parse import quote

from cardprobe.jsontext import Json

MAX_AT_ONE_ADDRESS = 8


class Failure(StrEnum):
    """Why an exchange did not reach its natural end."""

    BAD_URL = "bad_url"
    PRIVATE_ADDRESS = "private_address"
    DNS = "dns"
    CONNECT = "connect"
    CERTIFICATE = "certificate"
    TLS = "tls"
    TIMEOUT = "timeout"
    EMPTY_REPLY = "empty_reply"
    RESET = "reset"
    BAD_HTTP = "bad_http"
    BAD_ENCODING = "bad_encoding"
    HEADERS_TOO_LARGE = "headers_too_large"
    LOCAL_FAULT = "local_fault"
    NO_IPV6 = "no_ipv6"
    OPTED_OUT = "opted_out"
    ROBOTS = "robots"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    RETRY_AFTER = "retry_after"


# What an outage on our side can look like. A captive portal causes the TLS ones.
NETWORK_FAILURES = frozenset(
    {
        Failure.DNS,
        Failure.CONNECT,
        Failure.CERTIFICATE,
        Failure.TLS,
        Failure.TIMEOUT,
        Failure.EMPTY_REPLY,
        Failure.RESET,
    }
)
NEVER_SENT = frozenset({Failure.BAD_URL, Failure.PRIVATE_ADDRESS, Failure.DNS, Failure.OPTED_OUT})


@dataclass(frozen=True, slots=True)
class Ask:
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    max_bytes: int | None = None
    """Decoded bytes to read. None means DOWNLOAD_MAXSIZE."""
    timeout: float | None = None
    """None means DOWNLOAD_TIMEOUT."""
    from_setting: bool = False
    """The operator gave this address, so the guard lets it through."""
    connect_only: bool = False
    """Open the connection, with TLS for https, and send nothing."""
    same_for_all: bool = False
    """Many conversations may want this very document, and can share one reply."""
    watch: Callable[[], Callable[[bytes], bool]] | None = None
    """Makes a function that is fed the body as it comes, and says when enough has."""
    is_answer: "Callable[[Reply], bool] | None" = None
    """Whether a reply that was cut short is good enough that it doesn't matter who cut it."""


@dataclass(frozen=True, slots=True)
class Reply:
    """Whatever arrived. A status and part of a body can stand beside a failure."""

    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case; the values of a repeated header are joined with commas."""
    body: bytes = b""
    truncated: bool = False
    """The body was cut short: by the cap when there is no failure, otherwise by the failure."""
    failure: Failure | None = None
    detail: str = ""
    at: float = 0.0
    """When the exchange began, in seconds since the epoch."""
    elapsed_ms: int = 0

    @property
    def ended(self) -> float:
        return self.at + self.elapsed_ms / 1000

    @property
    def ok(self) -> bool:
        return self.status is not None and self.status // 100 == 2

    @property
    def is_page(self) -> bool:
        """By its content: servers label JSON as HTML, and HTML as anything."""
        return self.body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")

    @property
    def redirects_to(self) -> str | None:
        if self.status not in (301, 302, 303, 307, 308) or not self.headers.get("location"):
            return None
        # Browsers take raw UTF-8 and spaces here, so sites send them.
        return quote(self.headers["location"].encode("latin-1", "replace"), string.punctuation)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def retry_after(self) -> float | None:
        """The seconds that Retry-After asks for, in either of its forms."""
        value = self.headers.get("retry-after", "").strip()
        if value.isascii() and value.isdigit():
            return float(value[:12])
        until = http_date(value)
        return None if until is None else max(0.0, until - self.ended)


def http_date(value: str) -> float | None:
    try:
        moment = parsedate_to_datetime(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def reply_fields(reply: Reply) -> Json:
    return {
        "status": reply.status,
        "failure": reply.failure and reply.failure.value,
        "detail": reply.detail,
        "elapsed_ms": reply.elapsed_ms,
        "truncated": reply.truncated,
        "headers": dict(reply.headers),
        **body_field(reply.body),
    }


def reply_of(line: Json) -> Reply:
    return Reply(
        status=line["status"],
        headers=line["headers"],
        body=body_of(line),
        truncated=line["truncated"],
        failure=line["failure"] and Failure(line["failure"]),
        detail=line["detail"],
        elapsed_ms=line["elapsed_ms"],
    )


def body_field(body: bytes) -> Json:
    """Bytes in a JSON line: `body` where they are UTF-8, otherwise `body_base64`."""
    try:
        return {"body": body.decode()}
    except UnicodeDecodeError:
        return {"body_base64": base64.b64encode(body).decode()}


def body_of(line: Json) -> bytes:
    if "body_base64" in line:
        return base64.b64decode(line["body_base64"], validate=True)
    return str.encode(line["body"])
