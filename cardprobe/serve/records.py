"""Reads an endpoint's history, newest first, into the models that the API and the pages show.

`row` is its row in `listed`. After an opt-out that row's `id` is None, and matches nothing.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any, TypeVar

from fastapi import HTTPException
from pydantic import TypeAdapter, ValidationError

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json, dig
from cardprobe.core.masking import mask_json, mask_text
from cardprobe.core.text import timestamp
from cardprobe.core.urls import host_of
from cardprobe.engine.storage import published
from cardprobe.engine.storage.database import unpack
from cardprobe.engine.terminal import warn
from cardprobe.monitor import figures
from cardprobe.monitor.events import Event
from cardprobe.monitor.figures import DAY_MS, DaySums, Seen, Sums
from cardprobe.monitor.store.corrections import observation_id
from cardprobe.monitor.store.observations import COLUMNS, SUMS, observation_of
from cardprobe.protocol.states import State
from cardprobe.serve import models
from cardprobe.serve.directory import listings
from cardprobe.serve.directory.snapshot import Snapshot, Status
from cardprobe.serve.queries import Search

_Model = TypeVar("_Model")
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_ITS = "JOIN vantages ON vantages.id = vantage WHERE endpoint = :id"
_PAGE = "LIMIT :limit OFFSET :offset"


def row_of(ledger: Snapshot, key: str) -> Json:
    for row in listings.by_public_id(ledger, [key] if key.isalnum() else []):
        return row
    raise HTTPException(404, "There is no such endpoint in this directory.")


def find(
    ledger: Snapshot, search: Search, host_delay: float
) -> list[models.Listing | models.OptedOut]:
    rows = listings.find(ledger, search.filters, search.sort, *search.window)
    return [listing(ledger, row, host_delay) for row in rows]


def listing(ledger: Snapshot, row: Json, host_delay: float) -> models.Listing | models.OptedOut:
    if row["status"] == Status.OPTED_OUT:
        return models.OptedOut(id=row["public_id"], url=row["url"])
    reading = _reading(ledger, row) if row["state"] == State.MOVED else {}
    return models.Listing(
        **_listed(ledger, row, reading, days(ledger, row, shown=True), host_delay)
    )


def endpoint(
    ledger: Snapshot, row: Json, seen: Sequence[Seen], host_delay: float
) -> models.Endpoint | models.OptedOut:
    """Returns all that is shown of one endpoint. `seen` holds all its observations."""
    if row["status"] == Status.OPTED_OUT:
        return models.OptedOut(id=row["public_id"], url=row["url"])
    reading, sums = _reading(ledger, row), days(ledger, row, shown=True)
    shown = exchanges(ledger, reading.pop("exchanges", []))
    reading = mask_json(reading, keep=[row["host"]])
    server = reading.get("target") or reading
    names = sorted({vantage for _, vantage, _ in sums})
    vantages = [_figures(name, seen, sums, ledger.now) for name in names]
    return models.Endpoint(
        **_listed(ledger, row, reading, sums, host_delay),
        **dict(next(_fitting(models.Judgement.model_validate, [reading]), ())),
        detail=_text(reading, "detail"),
        target_detail=_text(reading.get("target"), "detail"),
        location=_text(reading, "location"),
        transport=_text(server, "transport"),
        server_version=_text(server, "server_version"),
        certificate_expires=_certificate_expires(shown, row["host"]),
        planned_interval_seconds=row["interval"],
        measured_interval_seconds=_measured(ledger, vantages),
        last_24h=figures.last_days(seen, 1, ledger.now),
        last_7d=figures.last_days(seen, 7, ledger.now),
        vantages=vantages,
        oauth=next(_fitting(models.OAuth.model_validate, [dig(server, "oauth")]), None),
        tools=_tools(ledger, row),
        exchanges=shown,
    )


def exchanges(ledger: Snapshot, kept: list[Json]) -> list[models.Exchange]:
    """Returns the exchanges masked, less those with any other host that has opted out since."""
    made = list(_fitting(models.Exchange.model_validate, kept))
    withheld = set(filter(ledger.is_opted_out, {exchange.url for exchange in made}))
    shown = (exchange for exchange in made if exchange.url not in withheld)
    return [each.model_copy(update=published.exchange(each.model_dump())) for each in shown]


def events(lines: list[Event]) -> list[Event]:
    return list(_fitting(_EVENT.validate_python, lines))


def observations(ledger: Snapshot, row: Json, limit: int = -1, offset: int = 0) -> list[Seen]:
    query = f"SELECT name, {COLUMNS} FROM observations {_ITS} ORDER BY at DESC, vantage {_PAGE}"
    rows = ledger.rows(query, id=row["id"], limit=limit, offset=offset)
    return [(vantage, observation_of(columns)) for vantage, *columns in rows]


def days(
    ledger: Snapshot, row: Json, limit: int = -1, offset: int = 0, *, shown: bool = False
) -> list[DaySums]:
    """Returns each day's sums, or with `shown` only those of the last 30 days."""
    which = f"{_ITS} AND day >= :first_day" if shown else _ITS
    query = f"SELECT day, name, {SUMS} FROM days {which} ORDER BY day DESC, vantage {_PAGE}"
    rows = ledger.rows(query, id=row["id"], limit=limit, offset=offset)
    return [(day, vantage, Sums(*sums)) for day, vantage, *sums in rows]


def corrections(
    ledger: Snapshot, row: Json, limit: int = -1, offset: int = 0
) -> Iterator[models.Correction]:
    query = (
        f"SELECT made_at, state, note, name, {COLUMNS} FROM corrections"
        f" JOIN observations USING (endpoint, at, vantage) {_ITS}"
        f" ORDER BY made_at DESC, at, vantage {_PAGE}"
    )
    rows = ledger.rows(query, id=row["id"], limit=limit, offset=offset)
    for at, state, note, vantage, *columns in rows:
        made_at, seen = timestamp(at / 1000), observation(row, (vantage, observation_of(columns)))
        yield models.Correction(
            made_at=made_at, state=state, note=mask_text(note), observation=seen
        )


def observation(row: Json, seen: Seen) -> models.Observation:
    vantage, made = seen
    return models.Observation(
        id=observation_id(row["public_id"], made.at, vantage),
        at=timestamp(made.at / 1000),
        vantage=vantage,
        state=made.reason.state.value,
        reason=made.reason.value,
        up=made.up,
        proven=_proven(made.reason.state, made.up, made.alive),
        latency_ms=made.latency_ms,
    )


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)


def _fitting(validate: Callable[[Any], _Model], stored: Iterable[Any]) -> Iterator[_Model]:
    """Yields the valid records, so that a damaged import breaks no page or feed."""
    for each in filter(None, stored):
        try:
            yield validate(each)
        except ValidationError as error:
            warn(f"a damaged record is left out: {error.errors()[0]['loc']}")


def _text(stored: Any, name: str) -> str | None:
    value = dig(stored, name)
    return value if isinstance(value, str) else None


def _reading(ledger: Snapshot, row: Json) -> Json:
    rows = ledger.rows("SELECT line FROM readings WHERE endpoint = :id", id=row["id"])
    return dict(representable(unpack(rows[0][0]))) if rows else {}


def _tools(ledger: Snapshot, row: Json) -> models.Tools | None:
    query = "SELECT tools, digest FROM surfaces WHERE endpoint = :id"
    for packed, digest in ledger.rows(query, id=row["id"]):
        items = [tool for tool in representable(unpack(packed)) if isinstance(tool, dict)]
        return models.Tools(items=mask_json(items), whole=digest is not None, digest=digest)
    return None


def _certificate_expires(shown: list[models.Exchange], host: str) -> str | None:
    own = (exchange.trace for exchange in shown if host_of(exchange.url) == host)
    return next(filter(None, (_text(trace, "certificate_expires") for trace in own)), None)


def _crowded(ledger: Snapshot, row: Json, host_delay: float) -> models.CrowdedHost | None:
    crowding = ledger.crowding(row["host"], host_delay) if row["tier"] else None
    if crowding is None or (real := crowding.intervals.get(row["interval"], 0)) <= row["interval"]:
        return None
    return models.CrowdedHost(
        endpoints=crowding.endpoints, interval_seconds=real, measured=crowding.measured
    )


def _listed(
    ledger: Snapshot, row: Json, reading: Json, days: list[DaySums], host_delay: float
) -> Json:
    as_stored = ("url", "status", "server_name", "state", "reason", "up", "latency_ms", "tier")
    state = _text(reading, "target_state") or row["state"]
    return {name: row[name] for name in as_stored} | {
        "id": row["public_id"],
        "domains": representable(list(json.loads(row["domains"]))),
        "target_state": _text(reading, "target_state"),
        "target_reason": _text(reading.get("target"), "reason"),
        "proven": _proven(state, row["up"], row["alive"]),
        "unconfirmed": bool(row["unconfirmed"]),
        "since": _time(row["since"]),
        "probed_at": _time(row["at"]),
        "vantage": row["vantage_name"],
        "revision": None if state == State.GATED else row["revision"],
        "crowded_host": _crowded(ledger, row, host_delay),
        "retired_at": _time(row["retired_at"]),
        "retired_because": row["registry_change"] if row["retired_at"] else None,
        "last_30d": figures.all_days(days, ledger.now),
        "strip": figures.each_day(days, ledger.now),
    }


def _proven(state: str | None, up: bool | None, alive: bool | None) -> bool | None:
    return bool(alive) if state == State.GATED or (up and not alive) else None


def _time(at: int | None) -> str | None:
    return None if at is None else timestamp(at / 1000)


def _figures(name: str, seen: Sequence[Seen], days: list[DaySums], now: int) -> models.Figures:
    its = [pair for pair in seen if pair[0] == name]
    recent = (made.at for _, made in its if now - DAY_MS < made.at <= now)
    return models.Figures(
        vantage=name,
        measured_interval_seconds=figures.usual_gap(recent),
        last_24h=figures.last_days(its, 1, now),
        last_7d=figures.last_days(its, 7, now),
        last_30d=figures.all_days((sums for sums in days if sums[1] == name), now),
    )


def _measured(ledger: Snapshot, vantages: list[models.Figures]) -> int | None:
    """Returns one measured interval. This ledger's own comes first, to compare with its plan."""
    own = {name for (name,) in ledger.rows("SELECT name FROM vantages WHERE own")}
    measured = [each for each in vantages if each.measured_interval_seconds is not None]
    measured.sort(key=lambda each: (each.vantage in own, each.last_24h.observed))
    return measured[-1].measured_interval_seconds if measured else None
