"""Reads rate limits."""

from cardprobe.wire import Reply, http_date


def is_rate_limit(reply: Reply) -> bool:
    if reply.status == 403:
        return pause_asked(reply) is not None or b"rate limit" in reply.body[:2048].lower()
    return reply.status == 429 or (reply.status == 503 and reply.retry_after is not None)


def pause_asked(reply: Reply) -> float | None:
    """Seconds. A good reply can ask for one too, by spending the last of an allowance."""
    if not reply.ok and reply.retry_after is not None:
        return reply.retry_after
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") != "0" or not reset.isdecimal():
        return None
    # Both times are in whole seconds, hence one more.
    return max(0.0, float(reset[:12]) - (their_clock(reply) or reply.ended)) + 1


def their_clock(reply: Reply) -> float | None:
    return http_date(reply.headers.get("date", ""))
