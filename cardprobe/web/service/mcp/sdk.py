"""The tools on the official SDK: stateless, so each request has a server of its own."""

import json
from functools import cache, partial
from typing import Any

from fastapi import HTTPException
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types.version import KNOWN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from cardprobe import __version__
from cardprobe.digest import representable
from cardprobe.jsontext import Json
from cardprobe.text import printable
from cardprobe.web.service.mcp import card
from cardprobe.web.service.mcp.callers import allowed_hosts, allowed_origins
from cardprobe.web.service.mcp.tools import STRANGERS, TOOLS, Tool
from cardprobe.web.service.queries import bad_parameters
from cardprobe.web.service.site import Site

REVISIONS = list(KNOWN_PROTOCOL_VERSIONS)

_MAX_RESULT_BYTES = 256 * 1024
_MAX_REQUEST_BYTES = 64 * 1024
_READS = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


async def serve(site: Site, scope: Scope, receive: Receive, send: Send) -> None:
    server: Server[Any] = Server(
        card.name_of(site),
        version=__version__,
        title=card.TITLE,
        description=card.DESCRIPTION,
        instructions=STRANGERS,
        on_list_tools=_list_tools,
        on_call_tool=partial(_call_tool, site),
    )
    hosts = allowed_hosts(site)
    security = TransportSecuritySettings(
        validate_host=hosts is not None,
        allowed_hosts=hosts or [],
        allowed_origins=allowed_origins(site),
    )
    manager = StreamableHTTPSessionManager(
        server,
        json_response=True,
        stateless=True,
        security_settings=security,
        max_request_body_size=_MAX_REQUEST_BYTES,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_described())


@cache
def _described() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.takes.model_json_schema(),
            output_schema={"type": "object", **TypeAdapter(tool.gives).json_schema()},
            annotations=_READS,
        )
        for name, tool in TOOLS.items()
    ]


async def _call_tool(
    site: Site, context: object, params: types.CallToolRequestParams
) -> types.CallToolResult:
    if params.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool {printable(params.name, 200)}.")
    return await run_in_threadpool(_result, site, TOOLS[params.name], params.arguments or {})


def _result(site: Site, tool: Tool, arguments: Json) -> types.CallToolResult:
    try:
        asked = tool.takes.model_validate(arguments)
    except ValidationError as error:
        return _refusal(bad_parameters(error.errors()))
    try:
        answer = tool.answer(site, asked)
    except HTTPException as error:
        return _refusal(error.detail)
    # A card that is cut short would mislead, and a decision could not be replayed.
    if len(text := json.dumps(answer, separators=(",", ":"))) > _MAX_RESULT_BYTES:
        return _refusal("The result is too large. Ask for fewer hits, or use the REST API.")
    sendable = representable(answer)  # the SDK can't write a lone surrogate
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=sendable)


def _refusal(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
