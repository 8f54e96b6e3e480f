"""The live reading: from a conversation's exchanges to a line of endpoints.jsonl."""

from collections.abc import Sequence

from cardprobe.jsontext import Json, dig
from cardprobe.protocol.evidence import evidence, reported_versions
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.oauth import read_oauth
from cardprobe.protocol.revisions import KNOWN, newest
from cardprobe.protocol.states import Reason, State
from cardprobe.protocol.tools import Note, ToolList, declares_tools, read_tools
from cardprobe.text import timestamp
from cardprobe.urls import join_url, parse_url, target_of
from cardprobe.wire import Failure

_RANK = {state: rank for rank, state in enumerate(State)}
_MAX_NAME_LENGTH = 200
_METADATA = (Step.RESOURCE_METADATA, Step.AUTHORIZATION_SERVER)
_Shown = list[tuple[Reason, Exchange]]
_FIELDS = (
    *("state", "reason", "detail", "revision", "transport", "proven", "location", "target_state"),
    *("target", "server_name", "server_version", "tools", "tools_note", "tools_digest", "oauth"),
    "latency_ms",
)


def endpoint_line(url: str, domains: list[str], exchanges: Sequence[Exchange]) -> Json:
    if not exchanges:
        return unasked_line(url, domains, Reason.TEMPLATE)
    own, of_target = _split(exchanges)
    reading = _read(own)
    if reading["reason"] == Reason.OPTED_OUT:
        exchanges = []
    elif of_target:
        target = {"url": of_target[0].url, **_read(of_target)}
        reading |= {"target_state": target["state"], "target": target}
    at = timestamp(own[0].reply.at)
    lines = [exchange.to_line() for exchange in exchanges]
    return {"url": url, "domains": domains, "at": at, **reading, "exchanges": lines}


def unasked_line(url: str, domains: list[str], reason: Reason) -> Json:
    return {"url": url, "domains": domains, "at": None, **_blank(reason), "exchanges": []}


def judge_again(line: Json) -> Json:
    """The same line from its own exchanges, with no network."""
    if not line["exchanges"]:
        return line
    exchanges = [Exchange.from_line(exchange) for exchange in line["exchanges"]]
    return endpoint_line(line["url"], line["domains"], exchanges)


def deciding(exchanges: Sequence[Exchange]) -> tuple[Reason, Exchange]:
    """The most telling evidence. What was refused before a fallback worked counts for nothing."""
    for exchange in exchanges:
        if exchange.reply.failure == Failure.OPTED_OUT and exchange.step not in _METADATA:
            return Reason.OPTED_OUT, exchange
    shown = [(reason, exchange) for exchange in exchanges if (reason := evidence(exchange))]
    opened = [index for index, (reason, _) in enumerate(shown) if reason.state == State.OPEN]
    shown = shown[opened[-1] :] if opened else _without_open_questions(shown)
    return min(shown, key=lambda p: (_RANK[p[0].state], p[1].step != Step.INITIALIZE))


def redirect_target(exchanges: Sequence[Exchange]) -> str | None:
    """Only a 307 or 308 keeps the POST, and only within an origin is it the same server's word."""
    reason, exchange = deciding(exchanges)
    location = _location(exchange) if reason == Reason.REDIRECT else None
    target = target_of(location) if location and exchange.reply.status in (307, 308) else None
    return location if target and target.origin == parse_url(exchange.url).origin else None


def _without_open_questions(shown: _Shown) -> _Shown:
    """Healthy servers refuse a first try too. That tells only if the next try got its answer."""
    last_reason, last = shown[-1]
    if last_reason.state == State.SKIPPED and last.step != Step.STREAM:
        return shown[-1:]
    offers = [pair for pair in shown if pair[1].step == Step.INITIALIZE]
    if not offers or offers[-1][0].state not in (State.UNKNOWN, State.DOWN):
        return shown
    return [pair for pair in shown if not _invites_another_try(*pair)]


def _invites_another_try(reason: Reason, exchange: Exchange) -> bool:
    if reason != Reason.HANDSHAKE_REFUSED:
        return False
    return exchange.step == Step.DISCOVER or not set(KNOWN).isdisjoint(reported_versions(exchange))


def _split(exchanges: Sequence[Exchange]) -> tuple[Sequence[Exchange], Sequence[Exchange]]:
    starts = [index for index, exchange in enumerate(exchanges) if exchange.step == Step.DISCOVER]
    cut = starts[1] if len(starts) > 1 else len(exchanges)
    return exchanges[:cut], exchanges[cut:]


def _blank(reason: Reason) -> Json:
    return dict.fromkeys(_FIELDS) | {"state": reason.state.value, "reason": reason.value}


def _read(exchanges: Sequence[Exchange]) -> Json:
    reason, exchange = deciding(exchanges)
    reading, reply = _blank(reason), exchange.reply
    if reason.state != State.OPEN and reason != Reason.OPTED_OUT:
        reading["detail"] = reply.detail if reply.status is None else f"HTTP {reply.status}"
    if reply.status is not None:
        reading["latency_ms"] = reply.elapsed_ms
    if reason.state == State.MOVED:
        reading["location"] = _location(exchange)
    if reason.state == State.GATED:
        oauth = read_oauth(exchange, exchanges)
        reading |= {"oauth": oauth, "proven": oauth["resource_match"] == "exact"}
    if reason == Reason.LEGACY_SSE:
        reading["transport"] = "sse"
    elif reason.state in (State.OPEN, State.BROKEN) and reason != Reason.WRONG_HOST:
        reading |= _identity(exchanges)
    if reason in (Reason.DISCOVERED, Reason.INITIALIZED):
        reading |= _tools(exchanges, exchange)
    return reading


def _identity(exchanges: Sequence[Exchange]) -> Json:
    openings = [e for e in exchanges if e.step in (Step.DISCOVER, Step.INITIALIZE)]
    info = None
    for opening in openings:
        modern = dig(opening.result, "_meta", "io.modelcontextprotocol/serverInfo")
        info = modern or dig(opening.result, "serverInfo") or info
    name, version = dig(info, "name"), dig(info, "version")
    return {
        "revision": newest(version for e in openings for version in reported_versions(e)),
        "transport": "streamable-http",
        "server_name": name[:_MAX_NAME_LENGTH] if isinstance(name, str) else None,
        "server_version": version[:_MAX_NAME_LENGTH] if isinstance(version, str) else None,
    }


def _tools(exchanges: Sequence[Exchange], greeting: Exchange) -> Json:
    if pages := [exchange for exchange in exchanges if exchange.step == Step.TOOLS]:
        listed = read_tools(pages)
    else:
        listed = ToolList(note=Note.FAILED if declares_tools(greeting) else Note.NOT_DECLARED)
    note = listed.note and listed.note.value
    return {"tools": listed.tools, "tools_note": note, "tools_digest": listed.digest}


def _location(exchange: Exchange) -> str | None:
    location = exchange.reply.redirects_to or exchange.reply.headers.get("location")
    return join_url(exchange.url, location) if location else None
