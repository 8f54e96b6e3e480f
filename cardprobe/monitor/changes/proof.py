"""Notices when a proven gate is no longer proven."""

from typing import TypedDict

from cardprobe.core.masking import mask_url
from cardprobe.core.text import printable, timestamp
from cardprobe.monitor.changes.seen import Seen
from cardprobe.monitor.events import ProofDetails
from cardprobe.protocol.metadata import Search, is_a_no

_LONGEST_URL = 2000


class Doubt(TypedDict):
    """The first probe that missed the proof."""

    since: str  # the time of its observation
    last_sent: float  # when its last request went out


class KnownProof(TypedDict):
    doubt: Doubt | None


def with_proof(
    known: KnownProof | None, seen: Seen, now: float
) -> tuple[KnownProof | None, ProofDetails | None]:
    """`known` is None for an endpoint that has no proof to lose."""
    oauth = seen.server["oauth"]
    if seen.server["proven"]:
        return {"doubt": None}, None
    if known is None or oauth is None:
        return known, None
    search = seen.sign_in.resource if seen.sign_in else Search(missing=True)
    if not _is_conclusive(search):
        return known, None
    if (doubt := known["doubt"]) is None:
        last_sent = max(exchange.reply.at for exchange in seen.exchanges)
        return {"doubt": {"since": timestamp(now), "last_sent": last_sent}}, None
    if any(place.last.reply.at <= doubt["last_sent"] for place in search.places):
        return known, None  # a remembered reply can't confirm itself
    return None, {
        "from": "proven",
        "to": "unproven",
        "since": doubt["since"],
        "reason": "other_resource" if search.found else "no_metadata",
        "resource": oauth["resource"] and printable(mask_url(oauth["resource"]), _LONGEST_URL),
    }


def _is_conclusive(search: Search) -> bool:
    """Whether every place was asked, and none of them turned the probe away."""
    if search.next_get or not (search.found or search.missing):
        return False
    return all(place.document or is_a_no(place.last.reply) for place in search.places)
