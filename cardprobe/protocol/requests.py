"""Every request that the live probe can send. There is no `tools/call`, and no credential."""

import json
from collections.abc import Generator, Mapping
from functools import partial

from cardprobe import __version__
from cardprobe.jsontext import Json
from cardprobe.protocol.answers import StreamWatcher
from cardprobe.protocol.exchange import Exchange, Step, perform
from cardprobe.protocol.revisions import MODERN
from cardprobe.wire import Ask, Reply

Performing = Generator[Ask, Reply, Exchange]

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "MCP-Protocol-Version"

_CLIENT = {"name": "cardprobe", "version": __version__}
_POST_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
}
_MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
_SMALL = 64 * 1024


def discover(url: str) -> Performing:
    return _modern(Step.DISCOVER, url, 1, {})


def initialize(url: str, offered: str) -> Performing:
    params = {"protocolVersion": offered, "capabilities": {}, "clientInfo": _CLIENT}
    return _post(Step.INITIALIZE, url, {"id": 1, "params": params}, {})


def initialized(url: str, session: Mapping[str, str]) -> Performing:
    return _post(Step.INITIALIZED, url, {}, session)


def list_tools(
    url: str, session: Mapping[str, str] | None, page: int, cursor: str | None, room: int
) -> Performing:
    """With no session, in the modern form."""
    params = {} if cursor is None else {"cursor": cursor}
    if session is None:
        return _modern(Step.TOOLS, url, 2 + page, params, room)
    return _post(Step.TOOLS, url, {"id": 2 + page, "params": params}, session, room)


def close(url: str, session: Mapping[str, str]) -> Performing:
    return perform(Step.CLOSE, Ask(url, "DELETE", session, max_bytes=_SMALL))


def open_stream(url: str) -> Performing:
    headers = {"Accept": "text/event-stream"}
    return perform(Step.STREAM, Ask(url, headers=headers, watch=partial(StreamWatcher, None)))


def get_metadata(step: Step, url: str) -> Performing:
    shared = step == Step.AUTHORIZATION_SERVER  # one issuer may serve thousands of endpoints
    headers = {"Accept": "application/json"}
    return perform(step, Ask(url, headers=headers, max_bytes=_SMALL, same_for_all=shared))


def _modern(step: Step, url: str, id_: int, params: Json, room: int | None = None) -> Performing:
    headers = {VERSION_HEADER: MODERN, "Mcp-Method": step.value}
    return _post(step, url, {"id": id_, "params": params | {"_meta": _MODERN_META}}, headers, room)


def _post(
    step: Step, url: str, fields: Json, headers: Mapping[str, str], room: int | None = None
) -> Performing:
    message = {"jsonrpc": "2.0", "method": step.value, **fields}
    ask = Ask(
        url,
        "POST",
        {**_POST_HEADERS, **headers},
        json.dumps(message).encode(),
        max_bytes=room,
        watch=partial(StreamWatcher, fields.get("id")),
    )
    return perform(step, ask, message)
