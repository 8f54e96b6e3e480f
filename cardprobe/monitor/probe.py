"""One probe of a watched endpoint: the live conversation, kept short and within an allowance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from cardprobe.clients.routes import StoredOpening
from cardprobe.clients.rules import rules_digest
from cardprobe.clients.verdicts import judged_line, stored_opening, with_judgement
from cardprobe.core.conversation import Conversation
from cardprobe.core.http import Failure, HttpResult
from cardprobe.core.urls import host_of
from cardprobe.monitor.schedule import DAY
from cardprobe.protocol.conversation import converse, converse_as_before
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.faltering import faltered_steps
from cardprobe.protocol.handshake import DISCOVERY, Handshake, handshake_of
from cardprobe.protocol.oauth import MAX_GETS_WHEN_WATCHING, Allowance
from cardprobe.protocol.reading import unprobed_line
from cardprobe.protocol.record import EndpointLine
from cardprobe.protocol.states import Reason

_OF_A_HANDSHAKE = (Step.INITIALIZE, Step.INITIALIZED, Step.CLOSE)


@dataclass(frozen=True, slots=True)
class Shortcut:
    """The handshake that worked last time, with which the next probe opens."""

    handshake: Handshake
    revision: str | None
    """What the full conversation reported, which may be newer than the handshake's own."""
    learned_at: float
    opening: StoredOpening | None = None
    """What the full conversation's openings mean for the clients. None in older ledgers."""
    rules: str | None = None
    """The digest of the rules that judged those openings."""
    faltered: Sequence[str] = ()
    """The steps of the full conversation that failed in a way that may pass."""


@dataclass(frozen=True, slots=True)
class ProbeJob:
    id: int
    url: str
    host: str
    began: float
    allowance: int
    """How many requests it may send. Closing a session is always allowed."""
    shortcut: Shortcut | None
    remembered: tuple[Exchange, ...] = ()
    """Earlier GETs for OAuth metadata, so that the search goes on where it got to."""


@dataclass(frozen=True, slots=True)
class ProbeResult:
    line: EndpointLine
    shortcut: Shortcut | None
    cost: int
    """The requests that the next probe is expected to take."""
    discard_reason: str | None = None
    """Why nothing of it should be kept: it shows only a fault of this machine."""


def probe(job: ProbeJob) -> Conversation[ProbeResult]:
    """Holds the conversation. A request beyond the job's allowance fails without being sent."""
    conversation, sent = _probe(job), 0
    spent = HttpResult(failure=Failure.BUDGET_SPENT, detail="not sent", at=job.began)
    request = next(conversation)
    try:
        while True:
            allowed, sent = sent < job.allowance or request.method == "DELETE", sent + 1
            request.dates_certificate = True
            request = conversation.send((yield request) if allowed else spent)
    except StopIteration as done:
        return cast(ProbeResult, done.value)


def discovery_failed(line: EndpointLine) -> bool:
    """Whether server/discover met a server error or no answer, which may hide a newer revision."""
    discoveries = [e for e in line["exchanges"] if e["step"] == Step.DISCOVER]
    return any(e["failure"] or faltered_steps([Exchange.from_line(e)]) for e in discoveries[-1:])


def asked_to_stay_away(line: EndpointLine) -> float:
    """Returns the seconds that the host asked for with Retry-After, up to a day."""
    host = host_of(line["url"])
    refusals = (e for e in line["exchanges"] if e["status"] in (429, 503))
    waits = (Exchange.from_line(e).reply.retry_after for e in refusals if host_of(e["url"]) == host)
    return min(DAY, max(filter(None, waits), default=0))


def _probe(job: ProbeJob) -> Conversation[ProbeResult]:
    # A shortcut leaves out one era's opening, so once a day it is passed over, to notice a change.
    known, allowance = job.shortcut, Allowance(MAX_GETS_WHEN_WATCHING, job.remembered)
    if known and not (0 <= job.began - known.learned_at < DAY and known.rules == rules_digest()):
        known = None
    if known and known.handshake != DISCOVERY:
        exchanges = yield from converse_as_before(job.url, known.handshake, allowance)
        if exchanges:
            line = judged_line(job.url, [], exchanges, known.opening)
            line["revision"] = line["revision"] and known.revision
            return _own_fault(job, exchanges) or ProbeResult(line, known, _cost(job, exchanges))
        known = None
    exchanges = yield from converse(job.url, allowance, both_eras=known is None)
    if faulty := _own_fault(job, exchanges):
        return faulty
    handshake = handshake_of(exchanges)
    known = known if handshake == DISCOVERY else None
    line = judged_line(job.url, [], exchanges, known.opening if known else None)
    if handshake is None:
        return ProbeResult(line, None, _cost(job, exchanges))
    shortcut = known or Shortcut(
        handshake,
        line["revision"],
        job.began,
        stored_opening(line, exchanges),
        rules_digest(),
        sorted(faltered_steps(exchanges)),
    )
    if handshake == DISCOVERY:
        usual = [exchange for exchange in exchanges if exchange.step not in _OF_A_HANDSHAKE]
        return ProbeResult(line, shortcut, _cost(job, usual))
    opening = max(index for index, e in enumerate(exchanges) if e.step == handshake.step)
    return ProbeResult(line, shortcut, _cost(job, exchanges[opening:]))


def _cost(job: ProbeJob, exchanges: list[Exchange]) -> int:
    return sum(exchange not in job.remembered for exchange in exchanges)


def _own_fault(job: ProbeJob, exchanges: list[Exchange]) -> ProbeResult | None:
    """Returns the result if this machine failed at any step. Requests that were answered count."""
    faults = [e.reply.detail for e in exchanges if e.reply.failure == Failure.LOCAL_FAULT]
    if not faults:
        return None
    line = with_judgement(unprobed_line(job.url, [], Reason.LOCAL_FAULT))
    answered = any(e.reply.status for e in exchanges if e not in job.remembered)
    return ProbeResult(line, job.shortcut, len(exchanges), None if answered else faults[0])
