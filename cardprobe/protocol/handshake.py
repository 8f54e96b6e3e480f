"""The opening that worked with a server, so that the next conversation can start there."""

from collections.abc import Sequence
from dataclasses import dataclass

from cardprobe.digest import canonical_digest
from cardprobe.jsontext import dig
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.reading import deciding
from cardprobe.protocol.states import Reason

_WORTH_REMEMBERING = ((Reason.INITIALIZED, Step.INITIALIZE), (Reason.LEGACY_SSE, Step.STREAM))


@dataclass(frozen=True, slots=True)
class Handshake:
    step: str
    offered: str | None
    greeting: str
    """A digest of who answered, and in which revision."""


def handshake_of(exchanges: Sequence[Exchange]) -> Handshake | None:
    """None where there is nothing to skip, as when server/discover works, or nothing worked."""
    if any(exchange.url != exchanges[0].url for exchange in exchanges):
        return None
    reason, opening = deciding(exchanges)
    if (reason, opening.step) not in _WORTH_REMEMBERING:
        return None
    paths = ("protocolVersion",), ("serverInfo", "name"), ("serverInfo", "version")
    greeting = canonical_digest([str(dig(opening.result, *path))[:200] for path in paths])
    return Handshake(opening.step.value, dig(opening.sent, "params", "protocolVersion"), greeting)
