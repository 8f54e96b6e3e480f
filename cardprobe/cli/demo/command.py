import io
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.core.errors import Exit, InputError
from cardprobe.engine.config import Config, load_config
from cardprobe.engine.options import JsonFlag, SettingsOption, given_settings
from cardprobe.engine.terminal import say
from cardprobe.serve.cli import DEFAULT_PORT, LOOPBACK, require_extra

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
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve their directory and census instead.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help=f"For --serve. Default: {DEFAULT_PORT}."),
    ] = None,
    as_json: JsonFlag = False,
    settings: SettingsOption = None,
) -> None:
    """Run a whole study against simulated hosts, with no network."""
    if serve and (run or as_json):
        raise InputError("--serve makes no study, so it takes neither --run nor --json")
    if port is not None and not serve:
        raise InputError("--port goes with --serve")
    given = _SHORTENED | given_settings(settings)
    if serve:
        raise typer.Exit(_directory(given, DEFAULT_PORT if port is None else port))
    raise typer.Exit(_study(given, run or _new_folder(), as_json))


def _study(given: dict[str, str], folder: Path, as_json: bool) -> Exit:
    from cardprobe.cli.demo.researcher import study_two_months
    from cardprobe.engine.crawl.launch import Launcher, project_settings
    from cardprobe.testbed.bed import Testbed

    launcher = Launcher(project_settings(given, in_study=True))

    async def study() -> Exit:
        async with Testbed() as bed:
            config = _confined(given | bed.settings, db=None)
            say("Demo: the hosts are simulated, so the result says nothing about real sites.")
            say(f"The 30-minute wait before the retry is shortened to {config.retry_seconds} s.")
            return await study_two_months(launcher, config, bed, folder, as_json)

    return launcher.run(study)


def _directory(given: dict[str, str], port: int) -> Exit:
    require_extra()
    from cardprobe.cli.demo.listed import BRANDS
    from cardprobe.cli.demo.operator import keep_watch
    from cardprobe.engine.crawl.launch import Launcher, project_settings
    from cardprobe.serve import server
    from cardprobe.serve.site import Site
    from cardprobe.testbed.bed import Testbed

    with (
        server.listen(LOOPBACK, port) as listener,
        tempfile.TemporaryDirectory(prefix="cardprobe-") as scratch,
    ):
        ledger, brands = Path(scratch, "ledger.sqlite"), Path(scratch, "simulated-brands.toml")
        brands.write_text(BRANDS)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        given = {
            "CARDPROBE_CONTACT": f"{address}/probe.txt",
            "CARDPROBE_OPERATOR_CONTACT": "operator@directory.example",
            **given,
            "CARDPROBE_BRANDS_FILE": str(brands),
        }
        launcher = Launcher(project_settings(given, in_study=True))

        async def fill() -> Exit:
            async with Testbed() as bed:
                config = _confined(given | bed.settings, ledger)
                return await keep_watch(launcher, replace(config, base_url=address), bed)

        with redirect_stdout(io.StringIO()):  # each round's table would bury the address
            code = launcher.run(fill)
        if not (code or launcher.interrupted):
            say(f"Check its history with: cardprobe audit {address} --state demo-audit.json")
            paced = replace(_confined(given, ledger), host_delay=Config().host_delay)
            server.run(Site(paced, simulated=True), listener)
    return Exit.DONE if launcher.interrupted else code


def _confined(given: dict[str, str], db: Path | None) -> Config:
    """The settings without the environment's, so that nothing can lead off this machine."""
    unset = {f"CARDPROBE_{name}": "" for name in ("PROXY", "GITHUB_TOKEN", "NOTIFY")}
    return replace(load_config(given | unset, environ={}), db=db)


def _new_folder() -> Path:
    stem = time.strftime("demo-%Y%m%d-%H%M%S")
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 1000))
    return next(path for name in names if not (path := Path("output", name)).exists())
