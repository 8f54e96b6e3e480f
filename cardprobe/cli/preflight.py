"""`cardprobe preflight`."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.cli.options import DbOption, JsonFlag, SettingsOption, configure, given_settings
from cardprobe.errors import Exit, InputError
from cardprobe.jsontext import Json
from cardprobe.terminal import say, warn
from cardprobe.text import epoch_of, printable

_CLOCK_SLACK = 300
_EXITS = {"PASS": Exit.DONE, "BLOCK": Exit.BAD, "REVIEW": Exit.COULD_NOT_TELL}


def preflight(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="An exact name in the MCP registry.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="P", help="baseline@1 (default), first-party@1, strict@1 or a file."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Gate each server of a client's settings.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Recompute saved decisions, offline.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Use the ledger as it is.")] = False,
    as_json: JsonFlag = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Say whether a server may be used. Exits 0 for PASS, 1 for BLOCK and 3 for REVIEW."""
    from cardprobe.census.decision import NOT_SAFE, worst

    if [name, config, replay].count(None) != 2:
        raise InputError("give one of NAME, --config FILE and --replay FILE")
    if replay and policy:
        raise InputError("a replay uses the policy that is saved in it; leave out --policy")
    given = given_settings(settings, db)
    lines = _replayed(replay) if replay else _decided(name, config, policy, given, offline)
    for line in lines:
        print(json.dumps(line) if as_json else "\n".join(map(printable, _in_words(line))))
    if not as_json:
        print(NOT_SAFE)
    raise typer.Exit(_EXITS[worst(line["decision"] for line in lines)])


def _replayed(path: Path) -> list[Json]:
    from cardprobe.store.census.preflight_files import read_replays

    lines = read_replays(path)
    if any(epoch_of(line["decided_at"]) > time.time() + _CLOCK_SLACK for line in lines):
        raise InputError(f"{path} has a decision that is dated in the future")
    say("The saved policy and facts give the same result. Digests are not signatures.")
    for line in lines:
        if line["facts"] and epoch_of(line["valid_until"]) < time.time():
            warn(f"the decision on {line['name']} expired at {line['valid_until']}")
    return lines


def _decided(
    name: str | None, path: Path | None, policy: str | None, given: dict[str, str], offline: bool
) -> list[Json]:
    import asyncio

    from cardprobe.census.entry import OFF_REGISTRY
    from cardprobe.census.policies import DEFAULT_POLICY
    from cardprobe.launch import Launcher, project_settings
    from cardprobe.preflight import Preflight
    from cardprobe.store.census.preflight_files import read_configuration, read_policy

    config, chosen = configure(given), read_policy(DEFAULT_POLICY if policy is None else policy)
    if name is not None and name.startswith(OFF_REGISTRY):
        raise InputError(f"{name} is known only by its own card; preflight judges registry entries")
    servers = read_configuration(path) if path else []
    launcher = None if offline else Launcher(project_settings(given))
    gate = Preflight(config, chosen, launcher)
    lines: list[Json] = []

    async def run() -> Exit:
        lines.extend(await (gate.of_configuration(servers) if name is None else gate.of_name(name)))
        return Exit.DONE

    launcher.run(run) if launcher else asyncio.run(run())
    if launcher and launcher.interrupted:
        raise typer.Exit(Exit.COULD_NOT_TELL)
    return lines


def _in_words(line: Json) -> Iterator[str]:
    subject = " = ".join(filter(None, (line.get("config_key"), line["name"])))
    yield f"{line['decision']}  {subject}  under {line['policy']}"
    for rule in line["rules"]:
        result = "shown" if rule["shown_only"] else rule["result"]
        seen = min((f["observed_at"] for f in rule["facts"] if "observed_at" in f), default="")
        yield f"  {result:<7}{rule['rule']:<14}{rule['reason']}" + (seen and f"  [{seen[:16]}Z]")
    if line["facts"]:
        yield f"  Valid until {line['valid_until'][:19]}Z. Audit id {line['audit_id']}, unsigned."
    yield ""
