"""V2: before each run, scripted hosts with known classes go through the run's own machinery."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, Settings

from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.net.flow import Flow, Halted
from cardprobe.net.handler import AskRequest
from cardprobe.rule.request import TIMEOUT_SECONDS
from cardprobe.rule.tally import standing_answers
from cardprobe.spiders.base import spider_of
from cardprobe.spiders.initialize import InitializeSpider
from cardprobe.store.asks import AskLog, Pending
from cardprobe.store.journal import Journal
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.testbed.bed import Testbed
from cardprobe.testbed.cases import scripted_cases

# These hosts stall until their deadline, so it is short. On a busy machine it can pass before they
# have answered; a broken classifier fails under every one.
_STALLING = ("https://stream-held.example/mcp", "https://stalled-401.example/mcp")
_DEADLINES = (0.3, 1.0, 4.0)
_CHECKED_CASES = frozenset(
    {
        *("plain-json", "bom", "gzip", "stream-held", "stream-primed", "stream-two-lines"),
        *("json-past-cap", "modern-only", "to-slash", "oauth", "bare-401", "rpc-401"),
        *("stalled-401", "bot-challenge", "result-under-400", "catch-all-page", "not-found"),
        *("hangs-up", "bad-certificate", "second-try"),
    }
)


class SelfCheckSpider(InitializeSpider):
    """The run's spider, handler, middlewares and pipelines, less its output."""

    custom_settings = {
        **(InitializeSpider.custom_settings or {}),
        "EXTENSIONS": {},
    }

    async def check_self(self) -> None:
        """This is the check."""

    def request_for(self, pending: Pending) -> AskRequest:
        request = super().request_for(pending)
        if pending.url not in _STALLING:
            request.ask = replace(request.ask, timeout=TIMEOUT_SECONDS)
        return request


async def self_check(settings: BaseSettings, flow: Flow) -> Json:
    """Halts the run's flow unless it passes. Raises Halted if it could not be made at all."""
    cases = [case for case in scripted_cases() if case["name"] in _CHECKED_CASES]
    for deadline in _DEADLINES:
        try:
            got = await _classes(cases, deadline, settings)
        except (*STORAGE_ERRORS, InputError) as error:
            flow.halt(f"the self-check needs room in the temporary folder: {error}")
            raise Halted from None
        wrong = [
            f"{case['name']} is {case['sealed']}, but read as {got.get(case['url'], 'no class')}"
            for case in cases
            if got.get(case["url"]) != case["sealed"]
        ]
        if not wrong:
            break
    if wrong:
        flow.halt("the self-check failed")
    return {"passed": not wrong, "cases": len(cases), "wrong": wrong}


async def _classes(cases: list[Json], deadline: float, settings: BaseSettings) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="cardprobe-") as scratch:
        cards, run = Path(scratch, "cards.jsonl"), Path(scratch, "run")
        lines = ({"domain": f"{c['name']}.example", "card": {"url": c["url"]}} for c in cases)
        cards.write_text("\n".join(map(json.dumps, lines)))
        async with Testbed(cases) as bed:
            config = Config(
                connect_to=bed.settings["CARDPROBE_CONNECT_TO"],
                ca_file=bed.ca_file,
                download_timeout=deadline,
                retry_seconds=0,
                host_delay=0,
                offline_seconds=0,
            )
            crawler = Crawler(SelfCheckSpider, _without_outputs(settings))
            await crawler.crawl_async(config=config, cards=cards, run=run)
        if error := spider_of(crawler).storage_error:
            raise error
        journal = Journal(run)
        answers = standing_answers(map(json.loads, AskLog(journal).lines()))
        journal.close()
    return {url: answer.class_ for url, answer in answers.items()}


def _without_outputs(settings: BaseSettings) -> Settings:
    kept = Settings()
    for name, value in settings.items():
        if not str(name).startswith(("FEED", "CLOSESPIDER", "EXTENSIONS", "ITEM_PIPELINES")):
            kept.set(name, value, settings.getpriority(name) or 0)
    return kept
