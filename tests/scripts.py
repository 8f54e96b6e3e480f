"""Building blocks for scripted hosts."""

import json

JSON = {"Content-Type": "application/json"}
STREAM = {"Content-Type": "text/event-stream"}
TOOLS = [{"name": "search", "description": "Search.", "inputSchema": {"type": "object"}}]


def on(rpc):
    return {"when": {"method": "POST", "rpc": rpc}}


def result(value, rpc, headers=None):
    body = '{"jsonrpc":"2.0","id":$ID,"result":' + json.dumps(value) + "}"
    return on(rpc) | {"headers": JSON | (headers or {}), "chunks": [body]}


def mcp_server(headers=None, version="2025-06-18", name="sample"):
    """A healthy server of the handshake era, at any path."""
    info = {"name": name, "version": "1.0.0"}
    greeting = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
    return [
        result(greeting, "initialize", headers),
        on("notifications/initialized") | {"status": 202},
        result({"tools": TOOLS}, "tools/list"),
        {"when": {"method": "POST"}, "status": 400},
        {"when": {"method": "DELETE"}},
    ]


def modern_server(tools=TOOLS):
    found = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    return [result(found, "server/discover"), result({"tools": tools}, "tools/list")]


def locked(metadata_url):
    challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{metadata_url}"'}
    return {"when": {"method": "POST"}, "status": 401, "headers": challenge}


def serves(path, body, **route):
    text = body if isinstance(body, str) else json.dumps(body)
    headers = {} if isinstance(body, str) else JSON
    return {"when": {"method": "GET", "path": path}, "headers": headers, "chunks": [text], **route}


def robots(text, **route):
    return serves("/robots.txt", text, **route)


def most_at_once(requests):
    return max(sum(other.at <= seen.at < other.ended for other in requests) for seen in requests)
