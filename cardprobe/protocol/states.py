"""The closed vocabulary of the live reading. docs/live-probe.md gives each word's meaning."""

from enum import StrEnum


class State(StrEnum):
    """The most telling comes first."""

    GATED = "gated"
    BROKEN = "broken"
    OPEN = "open"
    MOVED = "moved"
    UNKNOWN = "unknown"
    DOWN = "down"
    ABSENT = "absent"
    SKIPPED = "skipped"


class Reason(StrEnum):
    """Each reason belongs to one state. Those that a `Failure` causes have its name."""

    state: State

    def __new__(cls, value: str, state: State) -> "Reason":
        reason = str.__new__(cls, value)
        reason._value_, reason.state = value, state
        return reason

    DISCOVERED = "discovered", State.OPEN
    INITIALIZED = "initialized", State.OPEN
    LEGACY_SSE = "legacy_sse", State.OPEN

    CHALLENGE = "challenge", State.GATED
    BARE_401 = "bare_401", State.GATED
    PAYMENT = "payment", State.GATED
    ASKS_FOR_KEY = "asks_for_key", State.GATED

    REDIRECT = "redirect", State.MOVED

    RESULT_UNDER_ERROR = "result_under_error", State.BROKEN
    HANDSHAKE_REFUSED = "handshake_refused", State.BROKEN
    NOTIFICATION_REFUSED = "notification_refused", State.BROKEN
    NO_COMMON_VERSION = "no_common_version", State.BROKEN
    MALFORMED_RESULT = "malformed_result", State.BROKEN
    WRONG_HOST = "wrong_host", State.BROKEN

    NOT_FOUND = "not_found", State.ABSENT
    METHOD_NOT_ALLOWED = "method_not_allowed", State.ABSENT
    PAGE = "page", State.ABSENT
    BAD_JSON = "bad_json", State.ABSENT
    BAD_ENCODING = "bad_encoding", State.ABSENT
    OTHER_RPC = "other_rpc", State.ABSENT
    BARE_402 = "bare_402", State.ABSENT
    NOT_MCP = "not_mcp", State.ABSENT

    DNS = "dns", State.DOWN
    CONNECT = "connect", State.DOWN
    CERTIFICATE = "certificate", State.DOWN
    TLS = "tls", State.DOWN
    TIMEOUT = "timeout", State.DOWN
    EMPTY_REPLY = "empty_reply", State.DOWN
    RESET = "reset", State.DOWN
    BAD_HTTP = "bad_http", State.DOWN
    SERVER_ERROR = "server_error", State.DOWN

    RATE_LIMITED = "rate_limited", State.UNKNOWN
    RETRY_AFTER = "retry_after", State.UNKNOWN
    BOT_CHALLENGE = "bot_challenge", State.UNKNOWN
    FORBIDDEN = "forbidden", State.UNKNOWN
    SIZE_CAP = "size_cap", State.UNKNOWN
    HEADERS_TOO_LARGE = "headers_too_large", State.UNKNOWN
    ANSWER_DEFERRED = "answer_deferred", State.UNKNOWN
    ROBOTS_UNAVAILABLE = "robots_unavailable", State.UNKNOWN
    LOCAL_FAULT = "local_fault", State.UNKNOWN
    NO_IPV6 = "no_ipv6", State.UNKNOWN
    NOT_ASKED = "not_asked", State.UNKNOWN

    OPTED_OUT = "opted_out", State.SKIPPED
    ROBOTS = "robots", State.SKIPPED
    PRIVATE_ADDRESS = "private_address", State.SKIPPED
    TEMPLATE = "template", State.SKIPPED
    BAD_URL = "bad_url", State.SKIPPED


REASONS = {reason.value: reason for reason in Reason}


def is_door(state: str, target_state: str | None) -> bool:
    return (target_state if state == State.MOVED else state) in (State.OPEN, State.GATED)
