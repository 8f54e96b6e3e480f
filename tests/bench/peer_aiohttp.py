"""Bare aiohttp on uvloop."""

import asyncio
import ssl

import aiohttp
import uvloop
from peer_common import BODY, CONCURRENCY, HEADERS, MAX_BODY, TIMEOUT, report, speaks, urls


async def probe(session, url):
    body = b""
    try:
        async with session.post(url, data=BODY, headers=HEADERS, allow_redirects=False) as response:
            async for chunk in response.content.iter_any():
                body = (body + chunk)[:MAX_BODY]
                if speaks(body):
                    return True
                if len(body) == MAX_BODY:
                    break
    except (aiohttp.ClientError, TimeoutError):
        pass
    return False


async def main():
    todo = iter(urls())
    connector = aiohttp.TCPConnector(limit=0, force_close=True, ssl=ssl.create_default_context())
    async with aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(TIMEOUT),
    ) as session:

        async def worker():
            return sum([await probe(session, url) for url in todo])

        report(sum(await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))))


if __name__ == "__main__":
    uvloop.run(main())
