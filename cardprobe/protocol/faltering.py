"""Failures that may pass by themselves, and so show nothing of what was deployed."""

from collections.abc import Iterable

from cardprobe.core.http import Failure
from cardprobe.core.jsontext import dig
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.metadata import STEPS
from cardprobe.protocol.refusals import TURNED_AWAY, refusal

_OPENINGS = (Step.DISCOVER, Step.INITIALIZE, Step.INITIALIZED)
_LASTING = (None, Failure.BAD_URL, Failure.PRIVATE_ADDRESS)
_INTERNAL_ERROR = -32603


def faltered_steps(exchanges: Iterable[Exchange]) -> set[str]:
    """The steps of an opening or a sign-in whose last try failed in such a way."""
    last = {
        (e.step, e.url if e.step in STEPS else None): e
        for e in exchanges
        if e.step in (*_OPENINGS, *STEPS)
    }
    return {exchange.step.value for exchange in last.values() if _faltered(exchange)}


def _faltered(exchange: Exchange) -> bool:
    reply, status = exchange.reply, exchange.reply.status or 0
    return (
        (reply.failure not in _LASTING and exchange.answer is None)
        or status >= 500
        or status == 408
        or (status == 404 and exchange.step == Step.INITIALIZED)  # a restart lost the session
        or refusal(reply) in TURNED_AWAY
        or dig(exchange.answer, "error", "code") == _INTERNAL_ERROR
    )
