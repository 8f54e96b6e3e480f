"""Changes in the server's `instructions`.

server/discover and initialize may give different texts, and most probes send only one of the two.
So each reply is compared with the last to the same request.
"""

from collections.abc import Iterable
from os.path import commonprefix
from typing import TypedDict

from cardprobe.core.digest import canonical_digest, representable
from cardprobe.core.masking import mask_text
from cardprobe.monitor.events import InstructionDetails
from cardprobe.protocol.evidence import evidence
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.states import Reason

Texts = dict[str, str]
"""The instructions by the step that gave them. They are empty if its reply had none."""

_LONGEST_SHOWN = 8192
_CONTEXT = 1024
_GREETINGS = (Step.DISCOVER, Step.INITIALIZE)
_GREETED = (Reason.DISCOVERED, Reason.INITIALIZED, Reason.LEGACY_SSE)


class KnownInstructions(TypedDict):
    texts: Texts
    latest: str  # the step whose text changed last
    alike: bool  # both steps gave one text when last read together


def texts_in(exchanges: Iterable[Exchange]) -> Texts:
    greetings = (e for e in exchanges if e.step in _GREETINGS and evidence(e) in _GREETED)
    texts = {greeting.step.value: greeting.result.get("instructions") for greeting in greetings}
    return {step: representable(t) if isinstance(t, str) else "" for step, t in texts.items()}


def with_instructions(
    known: KnownInstructions | None, texts: Texts, revised: bool
) -> tuple[KnownInstructions | None, InstructionDetails | None]:
    """`revised` says that the server has just changed its revision, and so perhaps its opening."""
    if not texts:
        return known, None
    old, latest = (known["texts"], known["latest"]) if known else ({}, next(iter(texts)))
    alike, change = bool(known and known["alike"]), None
    changed_opening = revised and old and old.keys().isdisjoint(texts)
    for step, text in texts.items():
        before = old[latest] if changed_opening else old.get(step, text)
        was_told = alike and text == old[latest]  # by the other step, which is sent more often
        if text != before and not was_told:
            change, latest = _details(before, text), step
            break
    merged = old | texts
    if len(texts) > 1 or len(merged) > len(old):
        alike = len(set(merged.values())) == 1
    return {"texts": merged, "latest": latest, "alike": alike}, change


def _details(before: str, after: str) -> InstructionDetails:
    digests = [canonical_digest(text) if text else None for text in (before, after)]
    abridged = max(len(before), len(after)) > _LONGEST_SHOWN
    if abridged:
        before, after = mask_text(before), mask_text(after)  # half a secret would go unmasked
        shared = len(commonprefix([before, after]))  # noqa: RUF071
        start = max(0, shared - _CONTEXT)
        before, after = (text[start : start + _LONGEST_SHOWN] for text in (before, after))
    return {
        "from": digests[0],
        "to": digests[1],
        "before": before or None,
        "after": after or None,
        "abridged": abridged,
    }
