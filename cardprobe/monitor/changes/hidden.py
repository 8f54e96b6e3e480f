"""Hidden instructions that the tools or the server's `instructions` did not have before.

The old text is searched again beside the new, so a release with more patterns finds nothing new.
"""

from collections.abc import Iterable, Iterator

from cardprobe.clients.hidden import hidden_parts
from cardprobe.clients.kinds import Defect
from cardprobe.monitor.changes.instructions import Texts
from cardprobe.monitor.events import HiddenDetails, flaw_of
from cardprobe.monitor.surface import Surface, by_name, changed_names
from cardprobe.protocol.exchange import Step

_MOST_LISTED = 20


def new_in_tools(known: Surface, seen: Surface) -> Iterator[Defect]:
    added, _, changed = changed_names(known, seen)
    names, before = {*added, *changed}, by_name(known.tools)
    positions = {id(tool): index for index, tool in enumerate(seen.tools)}
    for name, tools in by_name(seen.tools).items():
        if name in names:
            parts = (
                part
                for tool in tools
                for part in hidden_parts(
                    Step.TOOLS, tool, f"/result/tools/{positions[id(tool)]}", name
                )
            )
            yield from _new(parts, before.get(name))


def new_in_instructions(known: Texts, texts: Texts, revised: bool) -> Iterator[Defect]:
    """A step's first reply is its baseline, unless the server has only now begun to answer it."""
    parts = (
        part
        for step, text in texts.items()
        if (text != known[step] if step in known else revised and known)
        for part in hidden_parts(step, text, "/result/instructions")
    )
    return _new(parts, list(known.values()))


def hidden_details(found: list[Defect]) -> HiddenDetails | None:
    flaws = [flaw_of(defect.to_fields()) for defect in found[:_MOST_LISTED]]
    if not flaws:
        return None
    return {"from": None, "to": None, "defects": flaws, "abridged": len(found) > len(flaws)}


def _new(parts: Iterable[tuple[str, Defect]], before: object) -> Iterator[Defect]:
    if found := dict(parts):
        old = {gist for gist, _ in hidden_parts("", before, "")}
        yield from (defect for gist, defect in found.items() if gist not in old)
