"""A verdict as a person reads it at a glance."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cardprobe.jsontext import Json
from cardprobe.protocol.states import State
from cardprobe.rule.seal import LIMITS
from cardprobe.rule.wording import SharedWording
from cardprobe.text import count, printable

_STYLE = {"killed": "bold red", "survived": "bold green"}
_MOST_LISTED = 6


def print_verdict(
    console: Console, verdict: Json, wording: Sequence[SharedWording], folder: Path
) -> None:
    word = verdict["verdict"]
    console.print()
    console.print(Text.assemble("Verdict: ", (word, _STYLE.get(word, "bold yellow"))))
    if verdict["estimate"] is not None:
        caution = "Too few for a result. " if word == "void" else ""
        console.print(f"  {caution}{describe_estimate(verdict)}", soft_wrap=True)
    for reason in verdict["reasons"]:
        console.print(f"  {printable(reason[0].upper() + reason[1:])}.", soft_wrap=True)
    for deviation in verdict["deviations"]:
        console.print(f"  Deviation: {deviation}.", style="yellow", soft_wrap=True)
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in _details(verdict, wording):
        if text:
            table.add_row(label, Text(printable(text)))
    console.print()
    console.print(table)
    quoted = printable(shlex.quote(str(folder)))
    console.print(f"\nWritten to {quoted}. To recompute: cardprobe verify {quoted}", soft_wrap=True)


class Readings(dict[str, Counter[str]]):
    """Lines of the live reading, counted by state and reason for `print_counts`."""

    def __init__(self) -> None:
        super().__init__({state: Counter() for state in (State.OPEN, *State)})

    def add(self, line: Json) -> None:
        unproven = " (unproven)" if line["proven"] is False else ""
        self[line["state"]][line["reason"] + unproven] += 1


def print_counts(console: Console, reasons: Mapping[str, Counter[str]]) -> None:
    """A row for each label that has any, with its total and its commonest reasons."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    table.add_column(justify="right")
    table.add_column(overflow="fold")
    for label, counts in reasons.items():
        if counts:
            table.add_row(label, f"{counts.total():,}", listed(dict(counts.most_common())))
    console.print(table if table.rows else "Nothing was asked.")


def describe_estimate(counts: Json) -> str:
    if counts["estimate"] is None:
        return "not finished" if counts.get("unfinished_urls") else "no testable domain"
    low, high = counts["interval"]
    return (
        f"{counts['doors']:,} of {count(counts['testable'], 'testable domain')} had a door: "
        f"{counts['estimate']:.1%} (95% interval {low:.1%} to {high:.1%})"
    )


def describe_archive(archive: Json) -> str:
    return (
        f"{archive['captured']:,} captured ({archive['before_cutoff']:,} before "
        f"{archive['cutoff']}), {archive['none']:,} never captured, {archive['unknown']:,} unknown"
    )


def listed(counts: Mapping[str, int]) -> str:
    shown = [f"{printable(name, 40) or '(empty)'} {n:,}" for name, n in counts.items() if n]
    more = len(shown) - _MOST_LISTED
    return ", ".join(shown[:_MOST_LISTED]) + (f", and {more:,} more" if more > 0 else "")


def _details(verdict: Json, wording: Sequence[SharedWording]) -> Iterator[tuple[str, str]]:
    yield "Domains", listed(verdict["domains"])
    yield "URLs", listed(verdict["urls"])
    yield "Why NOTHING", listed(verdict["nothing_reasons"])
    yield "Server names", listed(verdict["server_names"])
    if verdict["sample_b"]:
        yield "Sample B", describe_estimate(verdict["sample_b"])
    if live := verdict["live"]:
        unknown = f"; {live['domains']['unknown']:,} unknown. Not pre-registered"
        yield "Live reading", describe_estimate(live) + unknown
    if verdict["archive"]:
        yield "Archive", describe_archive(verdict["archive"])
    if wording:
        widest = f'{wording[0].sites} sites say "{printable(wording[0].text, 60)}"'
        yield "Shared wording", f"{count(len(wording), 'passage')}; {widest}"
    check = verdict["self_check"]
    yield "Self-check", f"{check['cases'] - len(check['wrong'])} of {check['cases']} hosts right"
    if verdict["estimate"] is not None:
        yield "Limits", " ".join(LIMITS)
