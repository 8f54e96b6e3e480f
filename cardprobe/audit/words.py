"""An audit's findings as lines for a person. They quote the directory, so make them printable."""

from collections.abc import Iterator

from cardprobe.audit.findings import Erased, Findings
from cardprobe.core.text import count

_SHOWN = 20
_NOTE_LINES = 8


def report(found: Findings) -> Iterator[str]:
    if found.verdict == "failed":
        yield from _some([f"{each.kind}: {each.message}" for each in found.problems])
        for label, note in ("Remembered", found.previous_checkpoint), ("Served", found.checkpoint):
            if note:
                yield f"{label} checkpoint:"
                yield from (f"    {line}".rstrip() for line in note.splitlines()[:_NOTE_LINES])
    elif found.verdict == "passed":
        size = count(found.size or 0, "entry", "entries")
        if found.previous_size is None:
            yield f"First audit: the log has {size}. Its key is {found.key}"
        else:
            yield f"The log has {size}, and extends the {found.previous_size:,} of the last audit."
        if found.previous_key not in (None, found.key):
            yield f"The key of --key replaces {found.previous_key}"
        yield f"Served as logged: {_records(found.events, found.corrections)}."
        if found.sampled:
            yield "Exchanges and each endpoint's own lists were sampled; --full reads them all."
        yield from _some([_erased(each) for each in found.erased])
        if found.erased_before:
            yield f"Erased before the last audit: {count(found.erased_before, 'record')}."
        yield from _unchecked(found)


def _unchecked(found: Findings) -> Iterator[str]:
    exchanges = {name: [count(n, "exchange")] for name, n in found.withheld_exchanges.items()}
    for why, records in (
        ("Withheld, for another URL's opt-out", exchanges),
        ("Not checked, since it is published differently now", found.revised),
        ("Checked only in /events.jsonl", found.untyped),
    ):
        yield from _some([f"{why}: {', '.join(p)} of {name}." for name, p in records.items()])


def _records(events: int, corrections: int) -> str:
    return f"{count(events, 'event')} and {count(corrections, 'correction')}"


def _erased(erased: Erased) -> str:
    listed = "which is listed" if erased.opted_out else "which is no longer listed"
    verb = "Erased" if erased.logged else "Withheld"
    return (
        f"{verb}: {_records(erased.events, erased.corrections)}"
        f" of {erased.url or erased.endpoint}, {listed} as opted out."
    )


def _some(lines: list[str]) -> Iterator[str]:
    yield from lines[:_SHOWN]
    if len(lines) > _SHOWN:
        yield f"And {len(lines) - _SHOWN:,} more like these, which --json gives."
