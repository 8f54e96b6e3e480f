"""Does a spider's work through nodes, round after round, until it is done or none gets further."""

import asyncio
import json
import shutil
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from cardprobe.jsontext import Json
from cardprobe.net.flow import Halted
from cardprobe.shards.collect import Assignment, Collector
from cardprobe.shards.follow import follow
from cardprobe.shards.nodes import Node, NodeLost
from cardprobe.shards.order import Order, portable_settings
from cardprobe.shards.split import JOBS_IN_A_SHARD, Job, job_fields, shard_count, split
from cardprobe.spiders.initialize import InitializeSpider
from cardprobe.spiders.run import RunSpider
from cardprobe.store.asks import AskLog
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.store.scan import ScanLog
from cardprobe.terminal import warn

SCRATCH = ".shards"


class Dispatcher:
    def __init__(self, nodes: list[Node], sharers: int, spider: RunSpider) -> None:
        """A node that is lost is taken out of `nodes`, and so stays lost for the later stages."""
        self._nodes, self._spider = nodes, spider
        self._sharers = sharers
        """Of the cap on one address. A lost node keeps its share, since it may still be asking."""
        self._flow, self._optouts = spider.network.flow, spider.network.optouts
        self._scratch = spider.run.path / SCRATCH
        self._collector = Collector(spider)
        self._trouble: str | None = None
        self._recalled = False

    async def run(self) -> None:
        self._scratch.mkdir(exist_ok=True)
        try:
            await asyncio.gather(*map(self._catch_up, self._collector.left_open()))
            if await self._work_through_stage():
                self._flow.halt("a fault of a worker's machine kept some from being asked")
        finally:
            if not self._collector.left_open():
                shutil.rmtree(self._scratch, ignore_errors=True)

    async def _work_through_stage(self) -> int:
        spider, journal = self._spider, self._spider.run.journal
        if not isinstance(spider, InitializeSpider):
            log = ScanLog(journal) if spider.name == "cards" else EndpointLog(journal)
            return await self._work_through(log.unfinished)
        await spider.check_self()
        left = await self._work_through(spider.asks.first_asks)
        if first := next(spider.asks.second_asks(), None):
            spider.waiting_until = first.due
            await self._flow.sleep_until(first.due)
        return left + await self._work_through(spider.asks.second_asks)

    async def _work_through(self, unfinished: Callable[[], Iterator[Job]]) -> int:
        """Gives the number of jobs that no node could finish."""
        before = None
        while left := sum(1 for _ in unfinished()):
            stuck = before == (left, len(self._nodes)) and not self._recalled
            if not self._nodes or (stuck and self._trouble):
                self._flow.halt(self._trouble or "every node was lost")
            if self._flow.halted:
                raise Halted
            if stuck:
                break
            before, self._recalled = (left, len(self._nodes)), False
            if self._spider.config.control_url or self._witnesses():
                shards = await split(unfinished(), shard_count(left, before[1]), self._scratch)
                await self._together(self._serve(node, shards) for node in self._nodes)
            else:
                # A shard of dead hosts alone could not tell their silence from its own.
                jobs = list(map(job_fields, islice(unfinished(), JOBS_IN_A_SHARD)))
                await self._assign(self._nodes[0], jobs, scouting=True)
        return left

    async def _together(self, servings: Iterable[Awaitable[None]]) -> None:
        """An error in one recalls the others, and is raised once all have ended."""

        async def or_halt(serving: Awaitable[None]) -> Exception | None:
            try:
                await serving
            except STORAGE_ERRORS as error:
                self._flow.halt(self._spider.run.cannot_write(error))
                return error
            return None

        for error in filter(None, await asyncio.gather(*map(or_halt, servings))):
            raise error

    async def _serve(self, node: Node, shards: list[Path]) -> None:
        while shards and node in self._nodes and not self._flow.halted:
            await self._assign(node, list(map(json.loads, shards.pop().read_text().splitlines())))

    async def _assign(self, node: Node, jobs: list[Json], *, scouting: bool = False) -> None:
        order = self._order(jobs, scouting)
        assignment = Assignment(uuid.uuid4().hex, node.name, self._spider.name, len(jobs))
        must_recall = partial(self._must_recall, set(order.optouts))
        self._collector.save(assignment)
        try:
            assignment.may_have_asked = False
            await asyncio.to_thread(node.start, assignment.job, assignment.stage, order.pack())
            assignment.may_have_asked = True
            if await follow(node, assignment, self._collector, must_recall):
                self._recalled = True
            elif assignment.stopped:
                self._trouble = assignment.stopped
                if scouting and assignment.ended:  # as a single process would have stopped
                    self._flow.halt(assignment.stopped)
                elif not assignment.outcomes:
                    self._nodes.remove(node)  # it got nowhere, so another should try
        except NodeLost as error:
            self._trouble = f"{node.name} is lost: {error}"
            warn(self._trouble)
            self._nodes.remove(node)
        finally:
            await asyncio.to_thread(node.forget, assignment.job)
        self._collector.close(assignment)

    async def _catch_up(self, assignment: Assignment) -> None:
        """Takes in what a worker reported after the last dispatcher had been killed."""
        if node := next((node for node in self._nodes if node.name == assignment.node), None):
            with suppress(NodeLost):
                await follow(node, assignment, self._collector, lambda: True)
            await asyncio.to_thread(node.forget, assignment.job)
        self._collector.close(assignment)

    def _order(self, jobs: list[Json], scouting: bool) -> Order:
        config, uplink = self._spider.config, self._spider.network.uplink
        return Order(
            portable_settings(config, self._sharers),
            config.ca_file.read_text("latin-1") if config.ca_file else None,
            sorted(self._optouts.current()),
            self._witnesses(),
            jobs,
            uplink.silent_hosts_to_blame_us,
            scouting,
        )

    def _witnesses(self) -> list[str]:
        """Hosts that have answered in this stage or, failing that, in an earlier one."""
        journal = self._spider.run.journal
        logs = EndpointLog(journal), AskLog(journal), ScanLog(journal)
        return next(filter(None, (log.recently_answered() for log in logs)), [])

    def _must_recall(self, told: set[str]) -> bool:
        """A worker can't see the list grow. What workers find, each finds for itself."""
        news = self._optouts.current() - told - self._collector.found_optouts
        return bool(self._flow.halted or news)
