"""One endpoint's live reading, with that of the place it redirects to."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

from cardprobe.jsontext import Json
from cardprobe.protocol.conversation import converse
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.reading import deciding, endpoint_line
from cardprobe.protocol.states import REASONS, Reason, State
from cardprobe.wire import Ask, Reply

_MAX_OAUTH_GETS = 5


@dataclass
class Probe:
    url: str
    exchanges: list[Exchange]
    target: "Probe | None" = None

    @cached_property
    def reading(self) -> Json:
        return endpoint_line(self.url, [], self.exchanges)

    @property
    def reason(self) -> Reason:
        return REASONS[self.reading["reason"]]

    @property
    def state(self) -> State:
        return self.reason.state

    @property
    def decisive(self) -> Exchange:
        return deciding(self.exchanges)[1]

    @property
    def final(self) -> "Probe":
        return self.target or self

    @property
    def is_door(self) -> bool:
        return self.final.state in (State.OPEN, State.GATED)


def probe(url: str) -> Generator[Ask, Reply, Probe]:
    """An owner needs to know whether any redirect's target works, so each gets its one hop."""
    probed = _split(url, (yield from converse(url, _MAX_OAUTH_GETS)))
    if probed.target is None and (location := probed.reading["location"]):
        probed.target = _split(location, (yield from converse(location, _MAX_OAUTH_GETS)))
    return probed


def _split(url: str, exchanges: list[Exchange]) -> Probe:
    """The conversation goes on to a same-origin 307 or 308's target by itself."""
    for index, exchange in enumerate(exchanges):
        if index and exchange.step == Step.DISCOVER:
            return Probe(url, exchanges[:index], Probe(exchange.url, exchanges[index:]))
    return Probe(url, exchanges)
