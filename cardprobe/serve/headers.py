"""The headers that every reply carries, on security, caching and other origins, and the 304."""

import hashlib
import re

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cardprobe.core.guard import is_loopback
from cardprobe.core.urls import target_of
from cardprobe.serve.mcp import card
from cardprobe.serve.mcp import endpoint as mcp
from cardprobe.serve.rendering import POLICY
from cardprobe.serve.routes import health, metrics, registry
from cardprobe.serve.site import Site

_SECURITY = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
_CORS = {
    "Access-Control-Allow-Methods": "GET, HEAD",
    "Access-Control-Allow-Headers": "Content-Type, If-None-Match, Cache-Control",
    "Access-Control-Expose-Headers": "ETag",
    "Access-Control-Max-Age": "3600",
}
_ALLOW_ORIGIN = "Access-Control-Allow-Origin"
_NOT_FROM_THE_LEDGER = ("/openapi.json", "/probe.txt", *card.PATHS)
_NEVER_STORED = (health.PATH, metrics.PATH)
_OPAQUE_TAG = re.compile(r'"[^"]*"')


def headers_for(scope: Scope, status: int) -> dict[str, str]:
    return _SECURITY | {"Cache-Control": _caching(scope["path"], status)} | _cors(scope)


def _caching(path: str, status: int) -> str:
    if path in _NEVER_STORED:
        return "no-store"
    if path in _NOT_FROM_THE_LEDGER and status < 400:
        return "public, max-age=3600"
    return "no-cache"  # a cache must ask each time, so that an opt-out holds at once


def _cors(scope: Scope) -> dict[str, str]:
    path: str = scope["path"]
    site: Site = scope["app"].state.site
    if path.startswith(registry.PREFIX):
        return registry.CORS if site.offers else {}
    if path in (mcp.PATH, metrics.PATH):
        return {}
    if site.is_public or path in card.PATHS:
        return _CORS | {_ALLOW_ORIGIN: "*"}
    # `*` would let any page in the operator's browser read a ledger that nobody has published.
    origin = Headers(scope=scope).get("origin", "")
    is_local = (page := target_of(origin)) and is_loopback(page.host)
    return {"Vary": "Origin"} | (_CORS | {_ALLOW_ORIGIN: origin} if is_local else {})


class CommonHeaders:
    """Adds `headers_for`, where the route did not, and answers HEAD and CORS preflights."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in headers_for(scope, message["status"]).items():
                    headers.setdefault(name, value)
            await send(message)

        if scope.get("method") == "HEAD":  # the server keeps its own scope, and drops the body
            scope = {**scope, "method": "GET"}
        is_preflight = scope.get("method") == "OPTIONS" and _ALLOW_ORIGIN in _cors(scope)
        app = Response(status_code=204) if is_preflight else self._app
        await app(scope, receive, with_headers)


class ETags:
    """Tags each 200 that may be stored with its body's digest, and answers If-None-Match.

    The route runs either way, so a 304 is never given for a reply that would now differ.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start: Message | None = None
        chunks: list[bytes] = []

        async def tagging(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start" and _may_be_stored(message):
                start = message
            elif start is None:
                await send(message)
            else:
                chunks.append(message.get("body", b""))
                if not message.get("more_body"):
                    await _send_tagged(Headers(scope=scope), start, b"".join(chunks), send)

        is_read = scope.get("method") in ("GET", "HEAD") and scope["path"] != mcp.PATH
        await self._app(scope, receive, tagging if is_read else send)


def _may_be_stored(start: Message) -> bool:
    return start["status"] == 200 and Headers(scope=start)["cache-control"] != "no-store"


async def _send_tagged(asked: Headers, start: Message, body: bytes, send: Send) -> None:
    headers = MutableHeaders(scope=start)
    tag = headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    known = ", ".join(asked.getlist("if-none-match"))
    if known == "*" or tag in _OPAQUE_TAG.findall(known):  # the weak comparison ignores W/
        start["status"], body = 304, b""
        del headers["content-length"], headers["content-type"]
    await send(start)
    await send({"type": "http.response.body", "body": body})
