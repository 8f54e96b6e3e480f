"""A whole study, stage by stage. Every stage resumes, so the whole does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from cardprobe.config import Config
from cardprobe.errors import Exit, InputError
from cardprobe.launch import Launcher
from cardprobe.rule.wording import SharedWording
from cardprobe.shards.dispatch import SCRATCH
from cardprobe.shards.pool import Pool
from cardprobe.store.card_sources import holds_cards
from cardprobe.store.run import VERDICT, WORDING
from cardprobe.summary import print_verdict
from cardprobe.terminal import warn
from cardprobe.web.report import write_report


@dataclass(frozen=True)
class Plan:
    source: Path
    folder: Path
    sample: int | None = None
    seed: str | None = None
    valid_only: bool = False
    cards_b: Path | None = None
    archive: bool = True
    as_json: bool = False
    workers: int | None = None
    scrapyd: Sequence[str] = ()

    @property
    def starts_from_cards(self) -> bool:
        return holds_cards(self.source)


async def run_study(launcher: Launcher, config: Config, plan: Plan) -> Exit:
    async def stage(spider: str, title: str, **arguments: Any) -> bool:
        given = {name: value for name, value in arguments.items() if value is not None}
        code = await launcher.crawl(spider, title, config=config, run=plan.folder, **given)
        return code == Exit.DONE

    _check(plan)
    # The Archive is one site with one rate limit, so its stage is never spread.
    # What workers left behind in a crash is taken in by the same machinery.
    spread = (plan.workers or 1) > 1 or plan.scrapyd or (plan.folder / SCRATCH).exists()
    pool = Pool(plan.workers, plan.scrapyd, plan.folder) if spread else None
    cards = plan.source if plan.starts_from_cards else None
    listed = {"domains": plan.source, "sample": plan.sample, "seed": plan.seed}
    if cards is None and not await stage("cards", "Finding cards", delegate=pool, **listed):
        return Exit.COULD_NOT_TELL
    frame = {"cards": cards, "cards_b": plan.cards_b, "valid_only": plan.valid_only}
    whole = await stage("initialize", "The sealed study", delegate=pool, **frame)
    if whole and plan.archive:
        archived = await stage("cdx", "First captures in the Internet Archive")
        if not (archived or launcher.interrupted):
            warn("the report goes without the Archive's dates; they can't move the verdict")
    # Only now, so that the live probe can't disturb the sealed asks.
    whole = whole and await stage("status", "The live reading", delegate=pool)
    if (plan.folder / VERDICT).exists() and not launcher.interrupted:
        _show(plan)
    return Exit.DONE if whole else Exit.COULD_NOT_TELL


def _check(plan: Plan) -> None:
    """What a later stage would refuse is refused before hours go into the first."""
    for path in filter(None, (plan.source, plan.cards_b)):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    if plan.starts_from_cards and (plan.sample or plan.seed):
        raise InputError("--sample and --seed draw from a domain list, and this is saved cards")


def _show(plan: Plan) -> None:
    verdict = json.loads((plan.folder / VERDICT).read_bytes())
    report = write_report(plan.folder)
    if plan.as_json:
        print(json.dumps(verdict))
        return
    lines = (plan.folder / WORDING).read_bytes().splitlines()
    console = Console(markup=False, highlight=False)
    print_verdict(console, verdict, [SharedWording(**json.loads(x)) for x in lines], plan.folder)
    console.print(f"Report: {report}", soft_wrap=True)
