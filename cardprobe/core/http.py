"""One HTTP exchange as plain data: the request, and the result that judging functions read."""

import base64
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import StrEnum
from urllib.parse import quote

from cardprobe.core.reply_record import BodyFields, ReplyFields, Trace

FIRST_ADDRESS_CAP = 8
"""Conversations at once with one IP address, until it shows that it can take more."""


class Failure(StrEnum):
    """Why an exchange did not reach its natural end."""

    BAD_URL = "bad_url"  # not an http or https URL that can be sent
    PRIVATE_ADDRESS = "private_address"  # the address guard refused it
    DNS = "dns"  # the name gave no address
    CONNECT = "connect"  # the connection was refused, or there is no route
    CERTIFICATE = "certificate"  # untrusted, expired, or for another name
    TLS = "tls"  # any other failure of the handshake
    TIMEOUT = "timeout"  # the deadline passed
    EMPTY_REPLY = "empty_reply"  # the host closed the connection without a byte
    RESET = "reset"  # the connection broke part of the way through
    BAD_HTTP = "bad_http"  # what came back is not HTTP
    BAD_ENCODING = "bad_encoding"  # a compressed body can't be unpacked
    HEADERS_TOO_LARGE = "headers_too_large"
    LOCAL_FAULT = "local_fault"  # this machine or its network failed, not the host
    NO_IPV6 = "no_ipv6"  # the host has only IPv6, and this machine has none
    OPTED_OUT = "opted_out"  # its owner asked us not to contact it
    ROBOTS = "robots"  # robots.txt disallows it for every robot
    ROBOTS_UNAVAILABLE = "robots_unavailable"  # the host is up, but its robots.txt can't be had
    RETRY_AFTER = "retry_after"  # the host asked for a longer pause than we wait
    BUDGET_SPENT = "budget_spent"  # our own daily limit on requests to it was reached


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


@dataclass(slots=True)  # not frozen, which is several times slower to make
class HttpRequest:
    """A request to send, with the limits on reading its reply."""

    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    max_bytes: int | None = None
    """Decoded bytes to read. None means DOWNLOAD_MAXSIZE."""
    timeout: float | None = None
    """None means DOWNLOAD_TIMEOUT."""
    patience: int = 1
    """How many times that long the reply may take. Connecting gets no more time."""
    unpacks_zstd: bool = False
    """Undo zstd too, and ignore an unknown encoding. The sealed rule does neither."""
    opens_stream: bool = False
    """Keep the reply open once `watch` has enough, while the next requests are `on_stream`."""
    on_stream: bool = False
    """If it has a `watch` and gets a 2xx, its result is the next part of the open stream."""
    from_setting: bool = False
    """The operator gave this address, so the guard lets it through."""
    signs_in_at: str | None = None
    """The endpoint that this is part of a probe of, if the user's credentials are wanted."""
    connect_only: bool = False
    """Open the connection, with TLS for https, and send nothing."""
    for_document: bool = False
    """A GET that may use HTTP/2 and compression. Where `watch` has enough of a page, the rest may
    be read and dropped, which costs less than a new connection."""
    same_for_all: bool = False
    """Many conversations may want this very document, and can share one reply."""
    dates_certificate: bool = False
    """Where the trace says when the certificate expires, say when it starts too."""
    watch: Callable[[], Callable[[bytes], bool]] | None = None
    """Makes a function that is fed the body as it comes, and says when enough has."""
    is_answer: "Callable[[HttpResult], bool] | None" = None
    """Whether a reply that was cut short is good enough that it doesn't matter who cut it."""

    def deadline(self, usual_timeout: float) -> float:
        return (self.timeout or usual_timeout) * self.patience


@dataclass(slots=True)
class HttpResult:
    """What came of a request. A status and part of a body can stand beside a failure."""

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
    trace: Trace | None = None
    robots_catalogs: tuple[str, ...] = ()
    """The catalogs that the origin's robots.txt names, where that was read first."""

    @property
    def ended(self) -> float:
        return self.at + self.elapsed_ms / 1000

    @property
    def ok(self) -> bool:
        return self.status is not None and self.status // 100 == 2

    @property
    def is_page(self) -> bool:
        """Whether the body is HTML, by its content: servers label it as anything."""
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


def reply_fields(reply: HttpResult) -> ReplyFields:
    return {
        "status": reply.status,
        "failure": reply.failure and reply.failure.value,
        "detail": reply.detail,
        "elapsed_ms": reply.elapsed_ms,
        "truncated": reply.truncated,
        "headers": dict(reply.headers),
        "trace": reply.trace,
        **body_field(reply.body),
    }


def reply_of(line: ReplyFields) -> HttpResult:
    return HttpResult(
        status=line["status"],
        headers=line["headers"],
        body=body_of(line),
        truncated=line["truncated"],
        failure=Failure(line["failure"]) if line["failure"] else None,
        detail=line["detail"],
        elapsed_ms=line["elapsed_ms"],
        trace=line.get("trace"),
    )


def body_field(body: bytes) -> BodyFields:
    """Bytes in a JSON line: `body` where they are UTF-8, otherwise `body_base64`."""
    try:
        return {"body": body.decode()}
    except UnicodeDecodeError:
        return {"body_base64": base64.b64encode(body).decode()}


def body_of(line: BodyFields) -> bytes:
    if "body_base64" in line:
        return base64.b64decode(line["body_base64"], validate=True)
    return str.encode(line["body"])  # type: ignore[arg-type]  # a null body is a TypeError
