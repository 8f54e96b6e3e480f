import signal
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.core.errors import Exit, InputError
from cardprobe.core.text import user_path
from cardprobe.engine.options import DbOption, SettingsOption, configure, given_settings
from cardprobe.engine.terminal import fail, say


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier backup.")] = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Copy the ledger, even while it is in use."""
    from cardprobe.engine.storage.backup import back_up
    from cardprobe.engine.storage.log_key import key_path

    ledger, file = configure(given_settings(settings, db)).db, user_path(file)
    assert ledger
    key = key_path(ledger)
    if file.resolve() == key:
        raise InputError(f"{file} is the place of the log's signing key")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the draft is removed
    try:
        back_up(ledger, file, replace=force)
    except KeyboardInterrupt:
        fail("the backup was interrupted")
        raise typer.Exit(Exit.COULD_NOT_TELL) from None
    say(f"Copied {ledger} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    if key.exists():
        say(f"The log's signing key is not in the copy. Keep a private copy of {key} too.")
