"""`cardprobe audit` for those who check a directory, and `cardprobe key` for its operator."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.core.errors import Exit, InputError
from cardprobe.core.text import count, printable
from cardprobe.core.urls import target_of
from cardprobe.engine.options import DbOption, JsonFlag, SettingsOption, configure, given_settings
from cardprobe.engine.terminal import fail


def audit(
    url: Annotated[str, typer.Argument(metavar="URL", help="The directory's address.")],
    state: Annotated[
        Path, typer.Option(metavar="FILE", help="Remembers the key and the last checkpoint.")
    ],
    key: Annotated[
        str | None,
        typer.Option("--key", metavar="KEY", help="Trust only this key, learned elsewhere."),
    ] = None,
    full: Annotated[
        bool,
        typer.Option("--full", help="Read every event's exchanges and every endpoint's lists."),
    ] = False,
    allow_revised: Annotated[
        bool,
        typer.Option("--allow-revised", help="Pass text that the directory says it now masks."),
    ] = False,
    as_json: JsonFlag = False,
    settings: SettingsOption = None,
) -> None:
    """Check that a directory has not rewritten its history."""
    import asyncio

    from cardprobe.audit import words
    from cardprobe.audit.auditor import Audit
    from cardprobe.audit.fetching import run_audit
    from cardprobe.audit.notes import Verifier
    from cardprobe.audit.state import read_state, write_state
    from cardprobe.engine.storage.locks import take_lock

    config, address, state = configure(given_settings(settings)), _address(url), state.resolve()
    try:
        pinned = None if key is None else Verifier.parse(key.strip())
    except ValueError:
        raise InputError("--key takes a key as `cardprobe key` prints it: NAME+ID+BASE64") from None
    if state.is_dir() or not state.parent.is_dir():
        raise InputError(f"--state takes a file in a folder that exists, not {state}")
    try:
        lock = take_lock(Path(f"{state}.lock"), f"another audit is using {state}")
    except OSError as error:
        raise InputError(f"can't write beside {state}: {error.strerror}") from None
    try:
        auditing = Audit(
            address, read_state(state, address), pinned, full=full, allow_revised=allow_revised
        )
        found = asyncio.run(run_audit(auditing, config))
        # First, since an erasure is reported only until the state has passed it.
        if as_json:
            print(json.dumps(asdict(found)), flush=True)
        else:
            for line in words.report(found):
                print(printable(line), flush=True)
        if auditing.new_state:
            write_state(state, auditing.new_state)
    finally:
        lock.release()
    if found.verdict == "failed":
        problems = count(len(found.problems), "problem")
        fail(f"{address} failed its audit, with {problems}; {state} is unchanged")
        raise typer.Exit(Exit.BAD)
    if found.verdict == "could_not_tell":
        fail(f"could not tell: {found.reason}")
        raise typer.Exit(Exit.COULD_NOT_TELL)


def key(
    new: Annotated[
        bool, typer.Option("--new", help="Replace a lost key. Audits will fail until told of it.")
    ] = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Print the public key of the ledger's log, for `audit --key`."""
    from cardprobe.audit.notes import Verifier
    from cardprobe.engine.storage.ledger import using_ledger
    from cardprobe.engine.storage.log_key import replace_key, signing_key

    path = configure(given_settings(settings, db)).db
    assert path
    with using_ledger(path, must_exist=True) as ledger:
        if new:
            replace_key(ledger.db, path)
        print(Verifier.of(signing_key(ledger.db, path)))


def _address(typed: str) -> str:
    target = target_of(typed.strip())
    if target is None or {"?", "#", "\\", "@"} & set(typed.replace("/@", "/")):
        raise InputError(f"give an http or https URL with no query or password, not {typed!r}")
    return target.url.rstrip("/")
