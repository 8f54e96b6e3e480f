"""One probe of a watched endpoint: the live conversation, kept short and within an allowance."""

from collections.abc import Generator
from dataclasses import dataclass

from cardprobe.jsontext import Json
from cardprobe.monitor.schedule import DAY
from cardprobe.protocol.conversation import converse, converse_as_before
from cardprobe.protocol.exchange import Exchange
from cardprobe.protocol.handshake import Handshake, handshake_of
from cardprobe.protocol.reading import endpoint_line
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


def _probe(job: Job) -> Generator[Ask, Reply, Probed]:
    # The shortcut skips server/discover, so once a day it is passed over, to notice an upgrade.
    known = job.shortcut
    if known and 0 <= job.began - known.learned_at < DAY:
        exchanges = yield from converse_as_before(job.url, known.handshake)
        if exchanges:
            line = endpoint_line(job.url, [], exchanges)
            line["revision"] = line["revision"] and known.revision
            return Probed(line, known, len(exchanges))
    exchanges = yield from converse(job.url)
    line = endpoint_line(job.url, [], exchanges)
    if handshake := handshake_of(exchanges):
        shortcut = Shortcut(handshake, line["revision"], job.began)
        return Probed(line, shortcut, _cost_from(handshake, exchanges))
    return Probed(line, None, len(exchanges))


def _cost_from(handshake: Handshake, exchanges: list[Exchange]) -> int:
    opening = max(index for index, e in enumerate(exchanges) if e.step == handshake.step)
    return len(exchanges) - opening
