"""The directory operator's demo: some rounds of `watch` with alerts, and two harvests."""

import json
import os
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from cardprobe.census.harvest import Harvester, HarvestPlan
from cardprobe.cli.demo import listed, watched
from cardprobe.core.errors import Exit
from cardprobe.core.urls import parse_url
from cardprobe.engine.config import Config
from cardprobe.engine.crawl.launch import Launcher
from cardprobe.engine.storage.ledger import using_ledger
from cardprobe.engine.terminal import say, warn
from cardprobe.monitor.store.corrections import add_correction
from cardprobe.monitor.store.editing import add_to_list, warn_of_crowding
from cardprobe.testbed.bed import LOOPBACK, Testbed

_CHAT = "chat.example"


async def keep_watch(launcher: Launcher, config: Config, bed: Testbed) -> Exit:
    """Fills the ledger with what really happens to the simulated hosts."""
    assert config.db
    say("Demo: the hosts are simulated, and some of them change between the rounds of probes.")
    urls = config.db.with_name("simulated-endpoints.txt")
    urls.write_text("".join(f"{url}\n" for url in watched.urls()), encoding="utf-8")
    bed.certificates.ends[watched.EXPIRING] = datetime.now(UTC) + timedelta(days=9, hours=12)
    bed.add({"url": f"http://{_CHAT}/", "routes": [{"status": 200}]})
    os.environ["no_proxy"] = "*"  # Apprise obeys the environment's proxy
    config = replace(config, notify=(f"json://{LOOPBACK}:{bed.port}/?+Host={_CHAT}",))

    async def harvest(plan: HarvestPlan) -> None:
        if await Harvester(launcher, config).run(plan) and not launcher.interrupted:
            warn("the harvest was cut short, so some servers or facts are missing")

    for number in range(watched.ROUNDS):
        for case in watched.hosts(number):
            bed.add(case)
        if number == watched.ROUNDS - 2:
            await harvest(HarvestPlan(cite=[str(listed.publish(bed, urls.parent))]))
        elif number == watched.ROUNDS - 1:
            listed.revise(bed)
            await harvest(HarvestPlan())
        harvested = number >= watched.ROUNDS - 2
        code = await launcher.crawl(
            "watch", config=config, endpoints=urls, harvested=harvested, once=True
        )
        if code or launcher.interrupted:
            return code
        if number == watched.DISPUTED_ROUND:
            with using_ledger(config.db) as ledger:
                add_correction(ledger.db, watched.DISPUTED, watched.CORRECTION, now=time.time())
    _show_alerts(bed)
    with using_ledger(config.db) as ledger:
        crowd = dict.fromkeys(map(parse_url, watched.CROWDED), ())
        say(f"Adding {len(crowd)} endpoints of one host at tier 5, without probing them.")
        _, hosts = add_to_list(ledger.db, crowd, 5, harvested=False)
        warn_of_crowding(ledger.db, hosts, Config().host_delay)
    say(f"The census is made up too. Under Servers, search for {listed.BRAND}.")
    return Exit.DONE


def _show_alerts(bed: Testbed) -> None:
    alerts = [json.loads(request.body) for request in bed.seen(_CHAT)]
    say("A simulated chat service got these alerts. The one about booking.example is shown whole:")
    for alert in alerts:
        say(f"  {alert['title']}")
        if "booking.example" in alert["title"]:
            for line in filter(None, alert["message"].splitlines()):
                say(f"    {line}")
