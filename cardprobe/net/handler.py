"""Where Scrapy meets the client: the request, the response, the handler and the downloader."""

import time
from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from cardprobe.net.network import network_of
from cardprobe.net.transfer import Route
from cardprobe.net.visit import Visit
from cardprobe.urls import target_of
from cardprobe.wire import Ask, Failure, Reply


class AskRequest(Request):
    """A request for an `Ask`. A URL that Scrapy would refuse still gets through, to be counted."""

    def __init__(
        self, ask: Ask, visit: Visit | None = None, *, is_for_robots: bool = False, **kwargs: Any
    ) -> None:
        self.ask = ask
        self.target = target_of(ask.url)
        self.alone = visit is None
        """It is a whole conversation, so its reply ends the visit."""
        self.visit = visit or Visit(reuses_connections=False)
        self.is_for_robots = is_for_robots
        self.route: Route | None = None
        self.sent_at = 0.0
        """Monotonic. It stays 0 if a middleware answers without touching the network."""
        self.own_faults = 0
        """How often this machine has spoiled the request so far."""
        super().__init__(
            self.target.url if self.target else "https://unparsable.invalid/",
            method=ask.method,
            body=ask.body,
            meta={"verbatim_url": True},
            dont_filter=True,
            **kwargs,
        )

    def refused(self, failure: Failure, detail: str = "") -> "ReplyResponse":
        return ReplyResponse(self, Reply(failure=failure, detail=detail, at=time.time()))


class ReplyResponse(Response):
    """Every outcome is a response, so a lock whose body stalls keeps its status.

    With no answer at all the status is 0.
    """

    def __init__(self, request: Request, reply: Reply) -> None:
        self.reply = reply
        super().__init__(request.url, reply.status or 0, body=reply.body, request=request)


class CurlDownloadHandler(BaseDownloadHandler):
    async def download_request(self, request: Request) -> Response:
        assert isinstance(request, AskRequest)
        request.sent_at = time.monotonic()
        client, ask, route = network_of(self.crawler).client, request.ask, request.route
        return ReplyResponse(
            request, await (client.send(ask, route) if route else client.fetch(ask))
        )


async def send(crawler: Crawler, request: AskRequest) -> Reply:
    """Within a job: through the middlewares, past the scheduler."""
    response = await crawler.engine.download_async(request)
    assert isinstance(response, ReplyResponse)
    return response.reply


class SlotlessDownloader(Downloader):
    """Leaves all limits to `Flow` and `Pacer`.

    Scrapy's own slots let queued requests to one host go together, count a waiting request
    against the total, and keep an entry for each host.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # There is one handler, so no URL need be parsed again to choose it.
        self._download_one = CurlDownloadHandler(crawler).download_request

    def needs_backout(self) -> bool:
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            return await self.middleware.download_async(self._download_one, request)
        finally:
            self.active.remove(request)
