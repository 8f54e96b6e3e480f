"""The parts of the network layer that one crawl's spider, middlewares and handler share."""

from enum import Enum, auto
from typing import Protocol, cast

from scrapy.crawler import Crawler

from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.net.capacity import Governor, slots_within_file_limit
from cardprobe.net.client import Client
from cardprobe.net.flow import Flow
from cardprobe.net.pacer import Pacer
from cardprobe.net.pulse import Pulse
from cardprobe.net.uplink import Uplink
from cardprobe.store.monitor.manners import KeptRobots
from cardprobe.store.optouts import OptOuts
from cardprobe.urls import parse_url


class Manners(Enum):
    CRAWL = auto()
    SEALED = auto()
    """The rule sends its one request and nothing else, unless the operator asks for more."""
    ONE_OFF = auto()
    """A person checks one site: consent is read afresh, and a rule for `*` is only reported."""


class Network:
    def __init__(self, config: Config, manners: Manners) -> None:
        self.config = config
        self.sealed, self.one_off = manners == Manners.SEALED, manners == Manners.ONE_OFF
        if config.robotstxt_obey is False and not self.sealed:
            raise InputError("ROBOTSTXT_OBEY can't be turned off: only `initialize` has the choice")
        self.seeks_consent = bool(config.robotstxt_obey or not self.sealed)
        self.disallowed_for_all: list[str] = []
        self.hosts_to_remember = 0
        """A spider that comes back to its hosts needs their consent kept for the whole day."""
        self.kept_robots: KeptRobots | None = None
        self.optouts = OptOuts(config, afresh=self.one_off)
        self.client = Client(config)
        self.flow = Flow(slots_within_file_limit(config.concurrent_requests))
        self.governor = Governor(self.flow, config.download_timeout)
        self.pulse = Pulse()
        self.pacer = Pacer(self.flow, config.host_delay, config.address_cap)
        self.uplink = Uplink(config, self.client, self.flow, self.optouts.leaves_host_open)

    def remember_answer(self, url: str) -> None:
        """A host that answered in an earlier sitting can serve as a control in this one."""
        self.uplink.answered(parse_url(url))

    async def close(self) -> None:
        self.optouts.close()
        await self.client.close()


class _HasNetwork(Protocol):
    network: Network


def network_of(crawler: Crawler) -> Network:
    return cast(_HasNetwork, crawler.spider).network
