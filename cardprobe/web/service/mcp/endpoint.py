"""`/mcp`. The SDK takes longer to import than all the rest, so the first request does that."""

from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

PATH = "/mcp"


class McpEndpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sdk = await run_in_threadpool(import_module, f"{__package__}.sdk")
        await sdk.serve(scope["app"].state.site, scope, receive, send)
