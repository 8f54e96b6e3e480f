import json
import os
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from cardprobe.cards.finding import Finding
from cardprobe.cli.findings import (
    IgnoreOption,
    StrictFlag,
    exit_code,
    finding_json,
    ignored_ids,
    print_findings,
    reported,
    tally,
)
from cardprobe.cli.options import JsonFlag, SettingsOption, given_settings
from cardprobe.config import load_config
from cardprobe.errors import Exit, InputError
from cardprobe.terminal import fail, say
from cardprobe.text import printable, user_path

if TYPE_CHECKING:
    from cardprobe.cards.lint import AcceptedBy, Linted

_MOST_ENDPOINTS = 5


def lint(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Cards; - is standard input.")
    ],
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            help="Where the card is published. Default: the domain in a name like acme.com.json.",
        ),
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Print a corrected card. The file is not changed.")
    ] = False,
    strict: StrictFlag = False,
    ignore: IgnoreOption = None,
    as_json: JsonFlag = False,
    settings: SettingsOption = None,
) -> None:
    """Say what is wrong with a card file, with no network."""
    from cardprobe.cards.lint import lint_card
    from cardprobe.cards.lint.kinds import KINDS

    ignored = ignored_ids(ignore, KINDS)
    allow_private = load_config(given_settings(settings), os.environ).allow_private
    url = None if url is None else _checked_url(url)
    if fix:
        if len(files) > 1 or as_json:
            raise InputError("--fix prints one card: give it one file, and no --json")
        raise typer.Exit(_fix(files[0], url, allow_private, ignored, strict))
    worst = Exit.DONE
    for file in files:
        try:
            body = _read(file)
        except InputError as error:
            fail(error)
            worst = Exit.USAGE
            continue
        linted = lint_card(body, url or _default_url(file), allow_private=allow_private)
        findings = reported(linted.findings, ignored)
        (_print_json if as_json else _print_text)(file, linted, findings)
        worst = max(worst, exit_code(findings, strict))
    raise typer.Exit(worst)


def _checked_url(url: str) -> str:
    from cardprobe.urls import BadUrl, parse_url

    try:
        return parse_url(url if "://" in url else f"https://{url}").url
    except BadUrl as error:
        raise InputError(f"--url is not the address of a card: {error}") from None


def _default_url(file: str) -> str:
    from cardprobe.cards.lint.location import url_from_file_name

    return url_from_file_name(user_path(file).name)


def _read(file: str) -> bytes:
    from cardprobe.rule.card import MAX_CARD_BYTES
    from cardprobe.store.textfile import refusal

    enough = MAX_CARD_BYTES + 1  # to tell that it is over the limit
    if file == "-":
        return sys.stdin.buffer.read(enough)
    if file.startswith(("http://", "https://")):
        raise InputError(f"{file}: lint reads files; for a site, use `cardprobe check`")
    try:
        with user_path(file).open("rb") as stream:
            return stream.read(enough)
    except OSError as error:
        raise refusal(user_path(file), error) from None


def _endpoints(linted: "Linted") -> list[dict[str, str | None]]:
    from cardprobe.cards.lint.location import known_address

    return [
        {"url": linted.secrets.hide(known_address(e)), "transport": e.transport, "at": e.at}
        for e in linted.card.endpoints
    ]


def _print_json(file: str, linted: "Linted", findings: list[Finding]) -> None:
    line = {
        "file": file,
        "dialect": linted.card.dialect,
        "valid": linted.valid,
        "accepted_by": asdict(linted.accepted_by),
        "endpoints": _endpoints(linted),
        "findings": [finding_json(finding) for finding in findings],
    }
    print(json.dumps(line))


def _print_text(file: str, linted: "Linted", findings: list[Finding]) -> None:
    # Ignoring an error changes the exit code, but not what an agent meets.
    usable = exit_code(linted.findings) is Exit.DONE
    verdict = "tells an agent where to connect" if usable else "an agent can't connect"
    print(printable(f"{'standard input' if file == '-' else file}: {verdict} ({tally(findings)})"))
    endpoints = _endpoints(linted)
    for endpoint in endpoints[:_MOST_ENDPOINTS]:
        transport = f" ({endpoint['transport']})" if endpoint["transport"] else ""
        print(printable(f"  endpoint: {endpoint['url']}{transport}", 300))
    if len(endpoints) > _MOST_ENDPOINTS:
        print(f"    and {len(endpoints) - _MOST_ENDPOINTS:,} more; --json lists them")
    print_findings(findings)
    if linted.card.document is not None:
        print(f"  {_acceptance(linted.accepted_by)}")


def _acceptance(accepted: "AcceptedBy") -> str:
    readers = {
        "current standard": accepted.current,
        "older scanners (classic check)": accepted.classic,
        "surveys (sealed rule)": accepted.sealed,
    }
    answers = (f"{reader} {'yes' if accepts else 'no'}" for reader, accepts in readers.items())
    return "accepted by: " + ", ".join(answers)


def _fix(
    file: str, url: str | None, allow_private: bool, ignored: frozenset[str], strict: bool
) -> Exit:
    from cardprobe.cards.lint import lint_card
    from cardprobe.cards.lint.fix import fix_card

    body, url = _read(file), url or _default_url(file)
    fixed = fix_card(body, url)
    result = lint_card(fixed.body if fixed else body, url, allow_private=allow_private)
    left = reported(result.findings, ignored)
    if fixed is None:
        fail(f"{file}: there is no card here that --fix could start from")
    else:
        sys.stdout.buffer.write(fixed.body)
        sys.stdout.buffer.flush()
        for change in fixed.changes:
            say(f"changed: {change}")
        for unknown in fixed.unknown:
            say(f"could not infer {unknown}")
        say(("" if fixed.changes else "nothing changed; ") + _acceptance(result.accepted_by))
    with redirect_stdout(sys.stderr):
        print_findings(left)
    return exit_code(left, strict) if result.accepted_by.all else Exit.BAD
