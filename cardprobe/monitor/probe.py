"""One probe of a watched endpoint: the live conversation, kept short and within an allowance."""

from collections.abc import Generator
from dataclasses import dataclass

from cardprobe.jsontext import Json
from cardprobe.monitor.schedule import DAY
from cardprobe.protocol.conversation import converse, converse_as_before
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.handshake import Handshake, handshake_of
from cardprobe.protocol.reading import endpoint_line, unasked_line
from cardprobe.protocol.states import Reason
from cardprobe.urls import host_of
from cardprobe.wire import Ask, Failure, Reply

_SPENT = "the day's budget of requests is spent"


@dataclass(frozen=True, slots=True)
class Shortcut:
    handshake: Handshake
    revision: str | None
    """What the full conversation reported, which may be newer than the handshake's own."""
    learned_at: float


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    url: str
    host: str
    began: float
    allowance: int
    shortcut: Shortcut | None


@dataclass(frozen=True, slots=True)
class Probed:
    line: Json
    """As in endpoints.jsonl."""
    shortcut: Shortcut | None
    cost: int
    """The requests that the next probe is expected to take."""
    spoiled: str | None = None
    """Why nothing of it should be kept: it shows only a fault of this machine."""


def probe(job: Job) -> Generator[Ask, Reply, Probed]:
    talk = _probe(job)
    ask, sent = next(talk), 0
    try:
        while True:
            if sent < job.allowance or ask.method == "DELETE":
                reply, sent = (yield ask), sent + 1
            else:
                reply = Reply(failure=Failure.RETRY_AFTER, detail=_SPENT, at=job.began)
            ask = talk.send(reply)
    except StopIteration as done:
        probed: Probed = done.value
        return probed


def discovery_failed(line: Json) -> bool:
    """Then the handshake that worked may be only the older of two that the server speaks."""
    return any(e["step"] == Step.DISCOVER and (e["status"] or 0) >= 500 for e in line["exchanges"])


def asked_to_stay_away(line: Json) -> float:
    """Seconds, by Retry-After."""
    host = host_of(line["url"])
    refusals = (e for e in line["exchanges"] if e["status"] in (429, 503))
    waits = (Exchange.from_line(e).reply.retry_after for e in refusals if host_of(e["url"]) == host)
    return min(DAY, max(filter(None, waits), default=0))


def _probe(job: Job) -> Generator[Ask, Reply, Probed]:
    # The shortcut skips server/discover, so once a day it is passed over, to notice an upgrade.
    known = job.shortcut
    if known and 0 <= job.began - known.learned_at < DAY:
        exchanges = yield from converse_as_before(job.url, known.handshake)
        if exchanges:
            line = endpoint_line(job.url, [], exchanges)
            line["revision"] = line["revision"] and known.revision
            return _own_fault(job, exchanges) or Probed(line, known, len(exchanges))
    exchanges = yield from converse(job.url)
    if faulty := _own_fault(job, exchanges):
        return faulty
    line = endpoint_line(job.url, [], exchanges)
    if handshake := handshake_of(exchanges):
        shortcut = Shortcut(handshake, line["revision"], job.began)
        return Probed(line, shortcut, _cost_from(handshake, exchanges))
    return Probed(line, None, len(exchanges))


def _own_fault(job: Job, exchanges: list[Exchange]) -> Probed | None:
    """At any step it leaves the reading in doubt. What the host did answer counts in its budget."""
    faults = [e.reply.detail for e in exchanges if e.reply.failure == Failure.LOCAL_FAULT]
    if not faults:
        return None
    line = unasked_line(job.url, [], Reason.LOCAL_FAULT)
    answered = any(exchange.reply.status for exchange in exchanges)
    return Probed(line, job.shortcut, len(exchanges), None if answered else faults[0])


def _cost_from(handshake: Handshake, exchanges: list[Exchange]) -> int:
    opening = max(index for index, e in enumerate(exchanges) if e.step == handshake.step)
    return len(exchanges) - opening
