import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.cli.options import JsonFlag, SettingsOption, given_settings
from cardprobe.config import load_config
from cardprobe.errors import Exit
from cardprobe.terminal import say

_SHORTENED = {
    "CARDPROBE_RETRY_SECONDS": "2",
    "DOWNLOAD_TIMEOUT": "2",
    "CARDPROBE_HOST_DELAY": "0.05",
    "CARDPROBE_CDX_DELAY": "0.01",
}


def demo(
    run: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: a new one under output/."),
    ] = None,
    as_json: JsonFlag = False,
    settings: SettingsOption = None,
) -> None:
    """Run a whole study against simulated hosts, with no network."""
    from cardprobe.launch import Launcher, project_settings
    from cardprobe.study import Plan, run_study
    from cardprobe.testbed.bed import Testbed
    from cardprobe.testbed.demo import populate

    given = _SHORTENED | given_settings(settings)
    folder = run or _new_folder()
    launcher = Launcher(project_settings(given, in_study=True))

    async def study() -> Exit:
        async with Testbed() as bed:
            # The operator's environment is left out, so that nothing can lead off this machine.
            config = load_config(given | bed.settings | {"CARDPROBE_PROXY": ""}, environ={})
            config = replace(config, db=None)
            say("Demo: the hosts are simulated, so the result says nothing about real sites.")
            say(f"The 30-minute wait before the retry is shortened to {config.retry_seconds} s.")
            with tempfile.TemporaryDirectory(prefix="cardprobe-") as scratch:
                plan = Plan(populate(bed, Path(scratch)), folder, as_json=as_json)
                return await run_study(launcher, config, plan)

    raise typer.Exit(launcher.run(study))


def _new_folder() -> Path:
    stem = time.strftime("demo-%Y%m%d-%H%M%S")
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 1000))
    return next(path for name in names if not (path := Path("output", name)).exists())
