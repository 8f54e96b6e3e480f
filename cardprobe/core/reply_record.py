"""How a reply is stored in a line of JSON. `cardprobe.core.http` writes and reads these fields."""

from typing import NotRequired, TypedDict

MAX_HEADER_LENGTH = 500
"""Where the ledger cuts a header."""
WITHHELD = "(withheld)"
"""What the ledger keeps of a cookie or a session id."""


class BodyFields(TypedDict, total=False):
    """A body. Only one of the two fields is present."""

    body: str | None  # when the bytes are UTF-8. None in the line of a domain with no card
    body_base64: str


class Trace(TypedDict):
    """How far a request got. A time is null if that phase was skipped or never ended."""

    dns: str | None  # a `DnsOutcome`; null if the host needed no lookup
    dns_tries: int
    dns_ms: int | None
    address: str | None  # the one connected to, or else the last one tried; null behind a proxy
    reused: bool  # it went over the connection of an earlier request
    connect_ms: int | None  # this and the next two count from the end of the lookup
    tls_ms: int | None
    first_byte_ms: int | None
    cnames: NotRequired[list[str]]  # the chain of CNAME targets; absent if there was none
    # Only the live probe records these two. Each is null where it does not apply.
    has_ipv4: NotRequired[bool | None]  # the host has such an address
    certificate_expires: NotRequired[str | None]
    certificate_starts: NotRequired[str | None]  # only in the ledger


class ReplyFields(BodyFields):
    status: int | None  # None if no answer came
    failure: str | None  # the `Failure` that ended the exchange early
    detail: str  # the library's words for the failure, or ""
    elapsed_ms: int
    truncated: bool  # the size cap or a failure cut the body
    headers: dict[str, str]  # names are in lower case
    trace: NotRequired[Trace | None]  # null if nothing was tried; absent in runs of 0.1.0
