"""Makes each request wait for its turn with the host."""

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.flow import Halted
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.wire import NEVER_SENT


class Pacing(NetworkMiddleware):
    async def process_request(self, request: AskRequest) -> None:
        if request.target:
            await self.network.pacer.acquire(request.target.host)
        if self.network.flow.halted:
            raise Halted

    def process_response(self, request: AskRequest, response: ReplyResponse) -> ReplyResponse:
        if request.target:
            contacted = response.reply.failure not in NEVER_SENT
            self.network.pacer.release(request.target.host, contacted=contacted)
        return response
