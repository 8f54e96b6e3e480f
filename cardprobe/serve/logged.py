"""The log as the public may see it: each leaf, and its opening unless the endpoint opted out."""

from contextlib import suppress
from typing import Any

from cardprobe.audit.entries import Entry, Opening, PartOpening
from cardprobe.audit.judging import differing
from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.engine.storage import log_format, published
from cardprobe.engine.storage.database import unpack
from cardprobe.engine.storage.log import DAMAGE, named_exchanges, stored_digest
from cardprobe.engine.storage.log_format import Part, encode, part_of, salt_for
from cardprobe.protocol.states import Reason
from cardprobe.serve import records
from cardprobe.serve.directory.snapshot import Snapshot

_SHOWN = (
    "endpoint NOT IN hidden AND"
    f" (SELECT reason FROM endpoints e WHERE e.id = endpoint) IS NOT '{Reason.OPTED_OUT}'"
)


def place_of(ledger: Snapshot, seq: int) -> int | None:
    """The index of a published event in the log."""
    rows = ledger.rows(f"SELECT position FROM log_openings WHERE seq = :seq AND {_SHOWN}", seq=seq)
    return int(rows[0][0]) if rows else None


def corrected(ledger: Snapshot) -> list[str]:
    query = f"SELECT DISTINCT public_id {published.FROM_CORRECTIONS} WHERE {_SHOWN} ORDER BY 1"
    return [key for (key,) in ledger.rows(query)]


def entries(ledger: Snapshot, start: int, limit: int) -> list[Entry]:
    span = {"start": start, "end": start + limit}
    within = "position >= :start AND position < :end"
    opened = f"FROM log_openings WHERE {within} AND {_SHOWN}"
    events = ledger.rows(
        f"SELECT {published.EVENT_COLUMNS}, exchanges {published.FROM_EVENTS}"
        f" WHERE seq IN (SELECT seq {opened}) AND {_SHOWN}",
        **span,
    )
    corrections = ledger.rows(
        f"SELECT {published.CORRECTION_COLUMNS} {published.FROM_CORRECTIONS}"
        f" WHERE endpoint IN (SELECT endpoint {opened} AND seq IS NULL)",
        **span,
    )
    stored = {row[0]: row for row in events}
    stored |= {log_format.correction_name(published.correction(row)): row for row in corrections}
    query = f"SELECT position, seq, correction, secret, stored, parts {opened}"
    openings = {
        position: _opening(ledger, stored.get(correction or seq), seq, correction, *logged)
        for position, seq, correction, *logged in ledger.rows(query, **span)
    }
    leaves = ledger.rows(f"SELECT position, leaf FROM log WHERE {within} ORDER BY position", **span)
    return [{"index": at, "leaf": leaf, "opening": openings.get(at)} for at, leaf in leaves]


def _opening(
    ledger: Snapshot,
    row: Any,
    seq: int | None,
    correction: str | None,
    secret: bytes,
    stored: bytes,
    packed: bytes,
) -> Opening:
    """Gives a salt only for a part that is published as it was logged.

    With the salt of any other, what is now masked in it could be found by guessing.
    """
    logged = {name: Part(*part) for name, part in unpack(packed).items()}
    values: Json = {}
    untyped: list[str] = []
    withheld: list[str] = []
    if row and correction:
        values = log_format.correction_fields(published.correction(row))
    elif row:
        with suppress(*DAMAGE):  # then no salt is given, and an audit reports it
            fields, untyped = _event_fields(row)
            exchanges, withheld = _exchanges(ledger, row)
            values = fields | exchanges
    salts = {name: salt_for(name, secret) for name in values if name in logged}
    same = {name for name in salts if part_of(values[name], salts[name]) == logged[name]}
    parts: dict[str, PartOpening] = {
        name: {
            "digest": digest,
            "masked": masked,
            "salt": encode(salts[name]) if name in same else None,
        }
        for name, (digest, masked) in logged.items()
    }
    untouched = bool(values) and stored_digest(row) == stored
    return {
        "seq": seq,
        "correction": correction,
        "parts": parts,
        "revised": sorted({*values, *logged} - same - {*withheld}) if untouched else [],
        "withheld": withheld if untouched else [],
        "untyped": untyped if untouched else [],
    }


def _event_fields(row: Any) -> tuple[Json, list[str]]:
    """Its fields as they are published today, and those that the API gives otherwise."""
    event = representable(published.event(row[:-1]))
    fields = log_format.fields_of(event)
    typed = log_format.fields_of(next(iter(records.events([event])), {}))
    return fields, differing(fields, typed)


def _exchanges(ledger: Snapshot, row: Any) -> tuple[Json, list[str]]:
    """Its exchanges as they are published today, and the names of those that an opt-out hides."""
    values, withheld = {}, []
    for name, stored in named_exchanges(row).items():
        if shown := records.exchanges(ledger, [stored]):
            values[name] = log_format.exchange_value(shown[0].model_dump())
        elif ledger.is_opted_out(str(stored["url"])):
            withheld.append(name)
    return values, withheld
