"""Servers on the official SDK, 1.x or 2.x, in one process. `sdk_servers.py` starts it.

Usage: sdk_app.py PEM (key and certificate) MODE... It prints a JSON line of ports, then answers
each mode read from standard input with its number of open sessions, and exits when that closes.
"""

import asyncio
import json
import os
import signal
import socket
import sys
import threading
from importlib.metadata import version

import uvicorn
from mcp.server.auth.settings import AuthSettings
from starlette.responses import JSONResponse

FIRST_GENERATION = version("mcp").startswith("1.")
if FIRST_GENERATION:
    from mcp.server.fastmcp import FastMCP as MCPServer
else:
    from mcp.server.mcpserver import MCPServer

LIFETIME_SECONDS = 600


def search(query: str) -> str:
    """Search the documents."""
    return f"no document mentions {query}"


def fetch(name: str) -> str:
    """Fetch one document by name."""
    return f"the text of {name}"


class RefuseEveryToken:
    async def verify_token(self, token):
        return None


class CountingStreams:
    """A legacy session lasts as long as its GET, and the SDK keeps its own count out of reach."""

    def __init__(self, app):
        self.app = app
        self.open = 0

    async def __call__(self, scope, receive, send):
        is_stream = scope.get("method") == "GET" and scope["path"] == "/sse"
        self.open += is_stream
        try:
            await self.app(scope, receive, send)
        finally:
            self.open -= is_stream


def locked_server(origin):
    server = MCPServer(
        "sdk-auth",
        log_level="ERROR",
        token_verifier=RefuseEveryToken(),
        auth=AuthSettings(
            issuer_url=origin, resource_server_url=f"{origin}/mcp", validate_token_resource=True
        ),
    )

    @server.custom_route("/.well-known/oauth-authorization-server", methods=["GET"])
    async def authorization_server(request):
        return JSONResponse(
            {
                # It must equal what the SDK lists, and 1.x adds a final slash.
                "issuer": str(server.settings.auth.issuer_url),
                "authorization_endpoint": f"{origin}/authorize",
                "token_endpoint": f"{origin}/token",
                "registration_endpoint": f"{origin}/register",
                "response_types_supported": ["code"],
                "grant_types_supported": ["authorization_code", "refresh_token"],
                "code_challenge_methods_supported": ["S256"],
            }
        )

    return server


def publish_card(server, origin):
    card = {
        "$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": f"test.localhost/{server.name}",
        "version": "1.0.0",
        "description": "Searches the documents.",
        "remotes": [{"type": "streamable-http", "url": f"{origin}/mcp"}],
        "url": f"{origin}/mcp",
    }
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "max-age=3600"}

    @server.custom_route("/.well-known/mcp/server-card.json", methods=["GET"])
    async def server_card(request):
        return JSONResponse(card, headers=headers, media_type="application/mcp-server-card+json")


def build(mode, origin):
    """The ASGI app, and a function that counts its open sessions."""
    server = (
        locked_server(origin) if mode == "auth" else MCPServer(f"sdk-{mode}", log_level="ERROR")
    )
    server.add_tool(search)
    server.add_tool(fetch)
    if mode == "stateful":
        publish_card(server, origin)
    if mode == "sse":
        app = CountingStreams(server.sse_app())
        return app, lambda: app.open
    options = {"stateless_http": mode == "stateless", "json_response": mode == "json"}
    if FIRST_GENERATION:
        server.settings = server.settings.model_copy(update=options)
        app = server.streamable_http_app()
    else:
        app = server.streamable_http_app(**options)
    sessions = server.session_manager._server_instances
    # Old releases keep a deleted session in the table.
    return app, lambda: sum(not session.is_terminated for session in list(sessions.values()))


def answer_parent(counters):
    try:
        for line in sys.stdin:
            print(counters[line.strip()](), flush=True)
    finally:
        # The pipe also closes when the parent dies. A graceful stop would wait on open streams.
        os._exit(0)


async def serve(pem, *modes):
    ports, counters, servers, tasks = {}, {}, [], []
    for mode in modes:
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ports[mode] = listener.getsockname()[1]
        app, counters[mode] = build(mode, f"https://localhost:{ports[mode]}")
        servers.append(uvicorn.Server(uvicorn.Config(app, ssl_certfile=pem, log_level="error")))
        tasks.append(asyncio.create_task(servers[-1].serve([listener])))
    while not all(server.started for server in servers):
        done, _ = await asyncio.wait(tasks, timeout=0.01)
        if done:
            sys.exit(f"a server did not start: {done.pop().exception()!r}")
    print(json.dumps(ports), flush=True)
    threading.Thread(target=answer_parent, args=[counters], daemon=True).start()
    await asyncio.gather(*tasks)


if __name__ == "__main__":
    signal.alarm(LIFETIME_SECONDS)
    asyncio.run(serve(*sys.argv[1:]))
