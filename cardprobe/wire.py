"""One HTTP exchange as plain data: what spiders ask for, and what the judging functions read."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import StrEnum

from cardprobe.jsontext import Json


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
    OPTED_OUT = "opted_out"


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
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def retry_after(self) -> float | None:
        """The seconds that Retry-After asks for, in either of its forms."""
        value = self.headers.get("retry-after", "").strip()
        if value.isascii() and value.isdigit():
            return float(value[:12])
        try:
            moment = parsedate_to_datetime(value)
            until = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None
        return max(0.0, until - self.ended)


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
