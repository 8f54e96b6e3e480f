"""Each reason of the two readings in plain words, to follow a verb such as "met"."""

from cardprobe.protocol.states import Reason, State
from cardprobe.rule.reply import Class
from cardprobe.rule.tally import Answer

# The readings share the names of network failures and of a few statuses.
_MET = {
    "discovered": "a working server, through server/discover",
    "initialized": "a server that completed the handshake",
    "legacy_sse": "a legacy SSE server, which answers only a GET",
    "challenge": "an authentication challenge",
    "bare_401": "a 401, which it takes for a gate even without a challenge",
    "payment": "a demand for payment",
    "asks_for_key": "a demand for a key or token",
    "redirect": "a redirect",
    "result_under_error": "a good result under an error status",
    "handshake_refused": "a server that refused the handshake",
    "notification_refused": "a server that refused the last step of the handshake",
    "no_common_version": "a server with no protocol revision that works",
    "malformed_result": "a result that is not a valid MCP handshake",
    "wrong_host": "a server that rejects its own host name",
    "not_found": "a 404 or 410",
    "method_not_allowed": "a 405",
    "page": "an HTML page",
    "bad_json": "broken JSON",
    "bad_encoding": "a body that can't be decompressed",
    "other_rpc": "a JSON-RPC service that is not MCP",
    "bare_402": "a 402 with no terms of payment",
    "not_mcp": "an answer that is not MCP",
    "dns": "a name that does not resolve",
    "connect": "a refused connection",
    "certificate": "an untrusted certificate",
    "tls": "a TLS failure",
    "timeout": "no answer by the deadline",
    "empty_reply": "a server that hung up without a word",
    "reset": "a broken connection",
    "bad_http": "an answer that is not HTTP",
    "server_error": "a server error",
    "rate_limited": "a rate limit",
    "retry_after": "a host that had asked it to stay away",
    "bot_challenge": "a bot filter",
    "forbidden": "a refusal to serve this client",
    "size_cap": "a reply that reached the size cap without an answer",
    "headers_too_large": "headers too large to read",
    "answer_deferred": "a stream that put off its answer",
    "robots_unavailable": "a robots.txt that could not be read",
    "local_fault": "a fault of the probing machine",
    "no_ipv6": "a host with only IPv6, which the probing machine lacks",
    "robots": "a robots.txt that disallows the endpoint",
    "private_address": "a private address",
    "template": "a URL template",
    "bad_url": "a URL that can't be parsed",
    "no_message": "a reply in which the rule finds no JSON-RPC message",
    "result_not_200": "a result under a status other than 200",
    "no_challenge": "a 401 or 403 without WWW-Authenticate",
    "client_error": "a 4xx with no JSON-RPC error",
}
_DOOR_MET = {Class.SPEAKS: "a JSON-RPC message", Class.LOCKED: "an authentication challenge"}


def met(reason: str | None) -> str:
    return _MET.get(reason or "", str(reason))


def sealed_met(answer: Answer) -> str:
    return _DOOR_MET.get(answer.class_) or met(answer.reason)


def live_did(reason: Reason, target_reason: Reason | None) -> str:
    """To follow "the live probe"."""
    if reason == Reason.NOT_ASKED:
        return "was stopped before it asked"
    if target_reason == Reason.OPTED_OUT:
        return "met a redirect to an endpoint that opted out"
    if target_reason:
        return f"followed a redirect and met {met(target_reason)}"
    if reason.state == State.SKIPPED:
        return f"sent nothing, on account of {met(reason)}"
    return f"met {met(reason)}"
