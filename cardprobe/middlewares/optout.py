"""Keeps requests from anyone on the opt-out list. It comes after every wait, to be current."""

import time

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.wire import Failure, Reply


class OptOut(NetworkMiddleware):
    def process_request(self, request: AskRequest) -> ReplyResponse | None:
        if request.target and self.network.optouts.covers(request.target):
            return ReplyResponse(request, Reply(failure=Failure.OPTED_OUT, at=time.time()))
        return None
