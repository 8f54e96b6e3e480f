"""Where Scrapy meets the client: the request, the response, the handler and the downloader."""

import time
from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from cardprobe.net.network import network_of
from cardprobe.urls import target_of
from cardprobe.wire import Ask, Reply


class AskRequest(Request):
    """A request for an `Ask`. A URL that Scrapy would refuse still gets through, to be counted."""

    def __init__(self, ask: Ask, **kwargs: Any) -> None:
        self.ask = ask
        self.own_faults = 0
        """How often this machine has spoiled the request so far."""
        self.sent_at = 0.0
        self.target = target_of(ask.url)
        super().__init__(
            self.target.url if self.target else "https://unparsable.invalid/",
            method=ask.method,
            body=ask.body,
            meta={"verbatim_url": True},
            dont_filter=True,
            **kwargs,
        )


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
        return ReplyResponse(request, await network_of(self.crawler).client.fetch(request.ask))


class SlotlessDownloader(Downloader):
    """Leaves all limits to `Flow` and `Pacer`.

    Scrapy's own slots let queued requests to one host go together, count a waiting request
    against the total, and keep an entry for each host.
    """

    def needs_backout(self) -> bool:
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            download = self.handlers.download_request_async
            return await self.middleware.download_async(download, request)
        finally:
            self.active.remove(request)
