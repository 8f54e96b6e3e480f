"""What spiders hand to the pipelines. The last pipeline turns each into its line of the feed."""

from dataclasses import dataclass
from typing import Any

from cardprobe.cards.discovery import Discovery
from cardprobe.monitor.probe import Job, Probed
from cardprobe.protocol.exchange import Exchange
from cardprobe.rule.reply import Classed
from cardprobe.store.asks import Pending
from cardprobe.store.endpoints import Endpoint
from cardprobe.store.scan import Domain
from cardprobe.wire import Reply


@dataclass(slots=True)
class ReplyItem:
    asked: Pending
    reply: Reply
    classed: Classed | None = None


@dataclass(slots=True)
class EndpointItem:
    endpoint: Endpoint
    exchanges: list[Exchange]
    line: dict[str, Any] | None = None


@dataclass(slots=True)
class ProbeItem:
    job: Job
    probed: Probed
    requests: int


@dataclass(slots=True)
class DomainItem:
    domain: Domain
    discovery: Discovery


@dataclass(slots=True)
class CaptureItem:
    line: dict[str, Any]


class EarlierLine(dict[str, Any]):
    """A line recorded before this sitting, sent again so that a new feed holds the whole run."""
