"""An event with what the pages and the feed add to it: its evidence, and a redirect's target."""

from contextlib import suppress
from dataclasses import dataclass

from cardprobe.census.store.listing import held
from cardprobe.core.jsontext import Json
from cardprobe.core.masking import mask_text, mask_url
from cardprobe.monitor.events import Event
from cardprobe.protocol.exchange import Exchange
from cardprobe.protocol.reading import endpoint_line
from cardprobe.serve import models, records
from cardprobe.serve.directory import events
from cardprobe.serve.directory.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Target:
    """What the probe met where a redirect led."""

    url: str
    reason: str
    detail: str | None


@dataclass(frozen=True, slots=True)
class ShownEvent:
    event: Event
    target: Target | None
    exchanges: list[models.Exchange]
    held_entries: list[str]
    """Those of its entries that have a page. An imported event may name others."""


def shown_events(ledger: Snapshot, lines: list[Event], *, evidence: bool) -> list[ShownEvent]:
    shown = []
    for event in records.events(lines):
        state = event["target_state"] if event["kind"] == "state_changed" else None
        kept = (events.evidence(ledger, event["seq"]) if evidence or state else None) or []
        target = _target(kept, state) if state else None
        exchanges = records.exchanges(ledger, kept) if evidence else []
        shown.append(ShownEvent(event, target, exchanges, _held_entries(ledger, event)))
    return shown


def _held_entries(ledger: Snapshot, event: Event) -> list[str]:
    if event["kind"] == "entry_deleted" or event["kind"] == "remote_moved":
        return [name for name in event["entries"] if held(ledger.db, name)]
    return []


def _target(kept: list[Json], state: str) -> Target | None:
    """An event keeps only the target's state, so the rest is read from its exchanges.

    Their bodies were cut, and an import may have damaged them. A reading that differs is dropped.
    """
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        exchanges = [Exchange.from_line(line) for line in kept]  # type: ignore[arg-type]
        target = endpoint_line(exchanges[0].url, [], exchanges)["target"]
        if target and target["state"] == state:
            detail = target["detail"] and mask_text(target["detail"])
            return Target(mask_url(target["url"]), target["reason"], detail)
    return None
