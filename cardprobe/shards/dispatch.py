"""Does a spider's work through nodes, round after round, until it is done or none gets further."""

import asyncio
import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cardprobe.net.flow import Halted
from cardprobe.shards.collect import Assignment, Collector
from cardprobe.shards.nodes import Node, NodeLost
from cardprobe.shards.order import Order, portable_settings
from cardprobe.shards.split import Job, shard_count, split
from cardprobe.spiders.base import RunSpider
from cardprobe.spiders.initialize import InitializeSpider
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.scan import ScanLog
from cardprobe.terminal import warn

SCRATCH = ".shards"


class Dispatcher:
    def __init__(self, nodes: list[Node], spider: RunSpider) -> None:
        """A node that is lost is taken out of `nodes`, and so stays lost for the later stages."""
        self._nodes, self._spider = nodes, spider
        self._flow, self._optouts = spider.network.flow, spider.network.optouts
        self._scratch = spider.run.path / SCRATCH
        self._collector = Collector(spider)
        self._trouble: str | None = None
        self._recalled = False

    async def run(self) -> None:
        spider, journal = self._spider, self._spider.run.journal
        self._scratch.mkdir(exist_ok=True)
        await asyncio.gather(*map(self._catch_up, self._collector.left_open()))
        if isinstance(spider, InitializeSpider):
            await spider.check_self()
            left = await self._work_through(spider.asks.first_asks, spider.asks.recently_answered)
            if first := next(spider.asks.second_asks(), None):
                spider.waiting_until = first.due
                await self._flow.sleep_until(first.due)
            left += await self._work_through(spider.asks.second_asks, spider.asks.recently_answered)
        else:
            log = ScanLog(journal) if spider.name == "cards" else EndpointLog(journal)
            left = await self._work_through(log.unfinished, log.recently_answered)
        shutil.rmtree(self._scratch, ignore_errors=True)
        if left:
            self._flow.halt("a fault of a worker's machine kept some from being asked")

    async def _work_through(
        self, unfinished: Callable[[], Iterator[Job]], answered: Callable[[], list[str]]
    ) -> int:
        """Gives the number of jobs that no node could finish."""
        before = None
        while left := sum(1 for _ in unfinished()):
            if not self._nodes:
                self._flow.halt("every node was lost")
            stuck = before == (left, len(self._nodes)) and not self._recalled
            if stuck and self._trouble:
                self._flow.halt(self._trouble)
            if self._flow.halted:
                raise Halted
            if stuck:
                break
            before, self._trouble, self._recalled = (left, len(self._nodes)), None, False
            workers = len(self._nodes)
            shards = split(unfinished(), shard_count(left, workers), self._scratch)
            await asyncio.gather(*(self._serve(n, shards, workers, answered) for n in self._nodes))
        return left

    async def _serve(
        self, node: Node, shards: list[Path], workers: int, answered: Callable[[], list[str]]
    ) -> None:
        config = self._spider.config
        trust_store = config.ca_file.read_text("latin-1") if config.ca_file else None
        while shards and node in self._nodes and not self._flow.halted:
            jobs = [json.loads(line) for line in shards.pop().read_text().splitlines()]
            optouts = sorted(self._optouts.current())
            order = Order(
                portable_settings(config, workers), trust_store, optouts, answered(), jobs
            )
            assignment = Assignment(uuid.uuid4().hex, node.name, self._spider.name, len(jobs))
            self._collector.save(assignment)
            try:
                await asyncio.to_thread(node.start, assignment.job, assignment.stage, order.pack())
                assignment.began = True
                await self._follow(node, assignment, set(optouts))
            except NodeLost as error:
                warn(f"{node.name} is lost ({error}); the others take over its work")
                self._nodes.remove(node)
            self._collector.close(assignment)

    async def _catch_up(self, assignment: Assignment) -> None:
        """Takes in what a worker reported after the last dispatcher had been killed."""
        if node := next((node for node in self._nodes if node.name == assignment.node), None):
            with suppress(NodeLost):
                await self._follow(node, assignment, told=None)
        self._collector.close(assignment)

    async def _follow(self, node: Node, assignment: Assignment, told: set[str] | None) -> None:
        """`told` is the opt-outs that the worker knows. With None it is only to be wound up."""
        job, cancelled, unread = assignment.job, False, b""
        while True:
            if not cancelled and (told is None or self._must_recall(told)):
                await asyncio.to_thread(node.cancel, job)
                cancelled = self._recalled = True
            running = await asyncio.to_thread(node.is_running, job)
            offset = assignment.offset + len(unread)
            more = await asyncio.to_thread(node.read_feed, job, assignment.stage, offset)
            whole, newline, unread = (unread + more).rpartition(b"\n")
            if newline:
                self._collector.take(assignment, whole + newline)
            if not (running or more):
                break
            await asyncio.sleep(node.poll_seconds if running and len(more) < 2**20 else 0)
        if not (assignment.ended or cancelled):
            words = await asyncio.to_thread(node.last_words, job, assignment.stage)
            assignment.stopped = f"{node.name} died" + (f": {words}" if words else "")
            warn(assignment.stopped)
        self._trouble = self._trouble or (None if cancelled else assignment.stopped)
        await asyncio.to_thread(node.forget, job)

    def _must_recall(self, told: set[str]) -> bool:
        """A worker can't see the list grow. What workers find, each finds for itself."""
        news = self._optouts.current() - told - self._collector.found_optouts
        return bool(self._flow.halted or news)
