"""The parts of the network layer that one crawl's spider, middlewares and handler share."""

from typing import Protocol, cast

from scrapy.crawler import Crawler

from cardprobe.config import Config
from cardprobe.net.capacity import slots_within_file_limit
from cardprobe.net.client import Client
from cardprobe.net.flow import Flow
from cardprobe.net.pacer import Pacer
from cardprobe.net.pulse import Pulse
from cardprobe.net.uplink import Uplink
from cardprobe.store.optouts import OptOuts


class Network:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.refusal_blames_host = False
        """Whether the address guard's refusal counts against a host, as it does in the rule."""
        self.optouts = OptOuts(config)
        self.client = Client(config)
        self.flow = Flow(slots_within_file_limit(config.concurrent_requests))
        self.pulse = Pulse()
        self.pacer = Pacer(self.flow, config.host_delay)
        self.uplink = Uplink(config, self.client, self.flow, self.optouts.leaves_host_open)


class _HasNetwork(Protocol):
    network: Network


def network_of(crawler: Crawler) -> Network:
    return cast(_HasNetwork, crawler.spider).network
