"""Makes each request wait for its turn with the host and its address, and honours Retry-After."""

import time

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.failures import Failed
from cardprobe.net.flow import Halted
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.text import duration
from cardprobe.wire import NEVER_SENT, Failure

LONGEST_WAIT = 60.0
_LONGEST_ABSENCE = 24 * 3600.0


class Pacing(NetworkMiddleware):
    async def process_request(self, request: AskRequest) -> ReplyResponse | None:
        if request.target is None:
            return None
        network, visit, host = self.network, request.visit, request.target.host
        if network.flow.halted and not visit.contacted:
            raise Halted  # a conversation under way goes on, so that it can close its session
        await network.pacer.enter(visit, host)
        # A session left open would cost a busy host more than the DELETE that ends it.
        away = 0.0 if request.ask.method == "DELETE" else network.pacer.seconds_away(host)
        if away > LONGEST_WAIT:
            return request.refused(Failure.RETRY_AFTER, f"asked to stay away for {duration(away)}")
        if away > 0:
            visit.hang_up()
            await network.flow.sleep(away, parked=True)
        request.sent_at = time.monotonic()
        try:
            request.route = await network.client.route(request.ask, visit)
        except Failed as failed:
            return request.refused(failed.failure, str(failed))
        if not network.config.connect_to:
            await network.pacer.take_addresses(visit, request.route.addresses)
        return None

    def process_response(self, request: AskRequest, response: ReplyResponse) -> ReplyResponse:
        reply, pacer = response.reply, self.network.pacer
        if request.sent_at and reply.failure not in NEVER_SENT:
            request.visit.contacted = True
            request.visit.requests += 1
        if request.target and reply.status in (429, 503) and reply.retry_after:
            # The rule must ask every URL, so it can't stay away for as long as a host likes.
            longest = LONGEST_WAIT if self.network.sealed else _LONGEST_ABSENCE
            pacer.stay_away(request.target.host, min(reply.retry_after, longest))
        if request.alone:
            pacer.end(request.visit)
        return response
