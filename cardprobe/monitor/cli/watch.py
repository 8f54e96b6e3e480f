import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.core.errors import Exit, InputError
from cardprobe.engine.config import Config
from cardprobe.engine.options import DbOption, SettingsOption, configure, given_settings
from cardprobe.engine.terminal import fail, say
from cardprobe.monitor.cli.watchlist import edit_the_list

# To refuse them itself, since the parser's error would quote a destination's URL.
TAKES_STRAY_ARGUMENTS = {"allow_extra_args": True}


def watch(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A URL list, saved cards or a run folder, to add."),
    ] = None,
    harvested: Annotated[
        bool, typer.Option("--harvested", help="Watch the harvest's remotes, and follow them.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="With --harvested, wait for the first harvest.")
    ] = False,
    tier: Annotated[
        str | None,
        typer.Option(metavar="5|15|30", help="Minutes between probes of FILE's. New ones get 30."),
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Probe everything now, and exit.")] = False,
    add: Annotated[bool, typer.Option("--add", help="Only add FILE's endpoints.")] = False,
    drop: Annotated[
        bool, typer.Option("--drop", help="Stop watching FILE's endpoints; keep their history.")
    ] = False,
    vantage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Label the observations with this place.")
    ] = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="POST each event here.")
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Send alerts to this Apprise URL; may be repeated."),
    ] = None,
    notify_test: Annotated[
        bool, typer.Option("--notify-test", help="Only send each destination a test message.")
    ] = False,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The directory's address, for alerts' links.")
    ] = None,
    alert_kinds: Annotated[
        str | None, typer.Option(metavar="KIND,...", help="Alert only on these kinds of event.")
    ] = None,
    alert_after: Annotated[
        str | None, typer.Option(metavar="N", help="Failed probes before an alert. Default: 2.")
    ] = None,
    maintenance: Annotated[
        list[str] | None,
        typer.Option(metavar="WINDOW", help="Hold alerts, as in 'sun 02:00-04:00 UTC for HOST'."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print events as JSON lines.")] = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Probe endpoints until stopped, and report what changes."""
    flags = {
        "CARDPROBE_WEBHOOK_URL": webhook,
        "CARDPROBE_NOTIFY": notify,
        "CARDPROBE_BASE_URL": base_url,
        "CARDPROBE_ALERT_KINDS": alert_kinds,
        "CARDPROBE_ALERT_AFTER": alert_after,
        "CARDPROBE_MAINTENANCE": maintenance,
    }
    alerting = {name: value for name, value in flags.items() if value}
    given = given_settings(settings, db) | alerting
    config = configure(given)
    for position, url in enumerate(notify or (), 1):
        if not url.strip():  # as from an unset variable
            raise InputError(f"URL {position} of --notify is empty")
    if context.args or (file and re.match(r"[\w+.-]{2,}:/", str(file))):
        raise InputError(
            "watch takes one FILE, which lists the endpoints' URLs; "
            "for alerts, give --notify before each URL"
        )
    if notify_test:
        if file or harvested or once or add or drop:
            raise InputError("--notify-test probes nothing, so it takes no FILE and no mode")
        raise typer.Exit(_send_test(config))
    if once + add + drop > 1:
        raise InputError("give only one of --once, --add and --drop")
    if add or drop:
        if file is None and not harvested:
            raise InputError(f"--{'add' if add else 'drop'} needs a FILE or --harvested")
        if vantage is not None or alerting or wait or (drop and tier):
            raise InputError("--add takes only --tier, and --drop no other option")
        edit_the_list(config, file, tier, harvested=harvested, drop=drop)
        return

    from cardprobe.engine.crawl.launch import Launcher, project_settings

    launcher = Launcher(project_settings(given))
    arguments = {"endpoints": file, "tier": tier, "once": once, "vantage": vantage, "json": as_json}
    arguments |= {"harvested": harvested, "wait": wait}
    raise typer.Exit(launcher.run(partial(launcher.crawl, "watch", config=config, **arguments)))


def _send_test(config: Config) -> Exit:
    from cardprobe.engine.net.destinations import Message, open_destinations

    if not config.notify:
        raise InputError("--notify-test needs --notify URL or CARDPROBE_NOTIFY")
    links = "Set CARDPROBE_BASE_URL, and they will link to the directory."
    if config.base_url:
        links = f"They will link to {config.base_url}/"
    message = Message("A test from cardprobe", f"Alerts will arrive here. {links}")
    code = Exit.DONE
    for destination in open_destinations(config.notify):
        if failure := destination.send(message):
            fail(f"{destination.name} did not take the test message ({failure.cause})")
            code = Exit.COULD_NOT_TELL
        else:
            say(f"Sent a test message to {destination.name}.")
    return code
