"""The official MCP SDK's handshake: initialize, then notifications/initialized.

Variant `shared` gives every per-URL HTTP client the same SSL context.
"""

import asyncio
import ssl

import httpx2
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from peer_common import CONCURRENCY, TIMEOUT, report, urls, variants


async def handshake(url, client):
    async with (
        streamable_http_client(url, http_client=client) as streams,
        ClientSession(*streams[:2]) as session,
    ):
        return bool((await session.initialize()).server_info.name)


async def probe(url, context):
    try:
        async with asyncio.timeout(TIMEOUT):
            if context is None:
                return await handshake(url, None)
            async with httpx2.AsyncClient(verify=context, timeout=TIMEOUT) as client:
                return await handshake(url, client)
    except Exception:
        return False


async def main():
    todo = iter(urls())
    context = ssl.create_default_context() if "shared" in variants() else None

    async def worker():
        return sum([await probe(url, context) for url in todo])

    report(sum(await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))))


if __name__ == "__main__":
    asyncio.run(main())
