"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.config import Config
from cardprobe.config.load import load_and_warn
from cardprobe.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON lines on standard output.")]
DbOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The ledger. Default: in your data folder."),
]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("-s", "--set", metavar="NAME=VALUE", help="A setting; may be repeated."),
]


def given_settings(pairs: list[str] | None, db: Path | None = None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"-s takes NAME=VALUE, not {pair!r}")
    given = dict(pair.split("=", 1) for pair in pairs or ())
    return given | ({"CARDPROBE_DB": str(db)} if db else {})


def configure(given: dict[str, str]) -> Config:
    return load_and_warn(given, os.environ)
