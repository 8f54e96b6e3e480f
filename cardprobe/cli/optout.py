"""`cardprobe optout`: the list of those who are never contacted."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from cardprobe.cli.options import DbOption, JsonFlag, SettingsOption, configure, given_settings
from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.politeness.optout import Source, covering_keys, entry_key
from cardprobe.terminal import say, warn
from cardprobe.text import printable
from cardprobe.urls import BadUrl, parse_url

if TYPE_CHECKING:
    from cardprobe.store.ledger import OptOutEntry

app = typer.Typer(help="Keep the list of hosts that are never contacted.", no_args_is_help=True)

Entries = Annotated[list[str], typer.Argument(metavar="ENTRY...", help="Hosts, domains or URLs.")]


@app.command()
def add(
    entries: Entries,
    note: Annotated[str | None, typer.Option(help="Who asked, or why.")] = None,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Never contact these again. A domain covers every name under it."""
    from cardprobe.store.ledger import using_ledger

    keys = [_key(entry) for entry in entries]
    with using_ledger(configure(given_settings(settings, db)).db) as ledger:
        for key in keys:
            ledger.add_optout(key, Source.REQUEST, note and printable(note))
            print(f"Opted out: {key}")


@app.command()
def remove(entries: Entries, db: DbOption = None, settings: SettingsOption = None) -> None:
    """Take entries off the list."""
    from cardprobe.store.ledger import using_ledger

    config = configure(given_settings(settings, db))
    with using_ledger(config.db) as ledger:
        listed = {entry.entry for entry in ledger.optouts()}
        spellings = [(key, f"{key}/", f"{key}/*") for key in map(_key, entries)]
        for keys in spellings:
            if listed.isdisjoint(keys):
                raise InputError(f"{keys[0]} is not in the ledger{_still_covered(keys[0], config)}")
        for keys in spellings:
            for key in filter(ledger.remove_optout, keys):
                print(f"Removed: {key}{_still_covered(keys[0], config)}")


@app.command("list")
def list_entries(
    as_json: JsonFlag = False, db: DbOption = None, settings: SettingsOption = None
) -> None:
    """Show the list: the ledger's entries, then those of CARDPROBE_OPTOUT_FILE."""
    entries = _all_entries(configure(given_settings(settings, db)))
    for entry in entries:
        columns = entry.entry, entry.source, entry.added_at, entry.note
        print(json.dumps(asdict(entry)) if as_json else "\t".join(filter(None, columns)))
    if not entries:
        say("The opt-out list is empty.")


def _all_entries(config: Config) -> "list[OptOutEntry]":
    from cardprobe.store.ledger import OptOutEntry, using_ledger
    from cardprobe.store.lists import read_entries

    entries = []
    if config.db and config.db.exists():
        with using_ledger(config.db) as ledger:
            entries = ledger.optouts()
    in_file = read_entries(config.optout_file, warn) if config.optout_file else ()
    return [*entries, *(OptOutEntry(entry_key(typed), "file", None, None) for typed in in_file)]


def _key(typed: str) -> str:
    if "@" in typed and "/" not in typed:
        raise InputError(f"{typed!r} is an e-mail address; give the domain or URL to leave alone")
    try:
        key = entry_key(typed)
    except BadUrl as error:
        raise InputError(f"{typed!r} is not a host, domain or URL: {error}") from None
    if not ({".", ":"} & set(key.partition("/")[0]) or key.partition("/")[0] == "localhost"):
        raise InputError(f"{typed!r} is not a host, domain or URL: it has no dot")
    return key


def _still_covered(key: str, config: Config) -> str:
    covering = set(covering_keys(parse_url(f"https://{key}")))
    others = [entry for entry in _all_entries(config) if entry.entry in covering]
    return f"; it is covered by {others[0].entry} ({others[0].source})" if others else ""
