"""What one probe saw of the server that answers for an endpoint."""

from dataclasses import dataclass, replace
from functools import cached_property

from cardprobe.protocol.exchange import Exchange
from cardprobe.protocol.metadata import SignIn, sign_in
from cardprobe.protocol.reading import deciding, split_at_redirect
from cardprobe.protocol.record import EndpointLine, LiveReading
from cardprobe.protocol.states import Reason, State


@dataclass(frozen=True)
class Seen:
    line: EndpointLine

    @property
    def server(self) -> LiveReading:
        """The reading of a redirect's target, or else the endpoint's own."""
        return self.line["target"] or self.line

    @cached_property
    def exchanges(self) -> list[Exchange]:
        """Those with that server."""
        own, of_target = split_at_redirect([*map(Exchange.from_line, self.line["exchanges"])])
        return of_target or own

    @cached_property
    def sign_in(self) -> SignIn | None:
        """The search for OAuth metadata. None where no client would make one."""
        if self.server["state"] != State.GATED or self.server["reason"] == Reason.SIGN_IN_REDIRECT:
            return None
        gate = replace(deciding(self.exchanges)[1], url=self.server["url"])
        return sign_in(gate, self.exchanges)
