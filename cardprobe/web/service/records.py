"""From the ledger's rows to the models that both the API and the pages show."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any, TypeVar

from fastapi import HTTPException
from pydantic import ValidationError

from cardprobe.digest import representable
from cardprobe.jsontext import Json, dig
from cardprobe.monitor import periods
from cardprobe.monitor.figures import DAY_MS
from cardprobe.monitor.periods import DaySums, Seen
from cardprobe.monitor.surface import Surface
from cardprobe.protocol.states import State
from cardprobe.store.monitor import directory_history as history
from cardprobe.store.monitor import directory_listings as listings
from cardprobe.store.monitor.corrections import observation_id
from cardprobe.store.monitor.directory import Snapshot, Status
from cardprobe.terminal import warn
from cardprobe.text import timestamp
from cardprobe.web.service import models
from cardprobe.web.service.event_models import EVENT, Event
from cardprobe.web.service.queries import Search

_Model = TypeVar("_Model")


def row_of(ledger: Snapshot, key: str) -> Json:
    for row in listings.by_public_id(ledger, [key] if key.isalnum() else []):
        return row
    raise HTTPException(404, "There is no such endpoint in this directory.")


def find(ledger: Snapshot, search: Search) -> list[models.Listing | models.OptedOut]:
    rows = listings.find(ledger, search.filter, search.sort, *search.window)
    return [listing(ledger, row) for row in rows]


def listing(ledger: Snapshot, row: Json) -> models.Listing | models.OptedOut:
    if row["status"] == Status.OPTED_OUT:
        return models.OptedOut(id=row["public_id"], url=row["url"])
    reading = history.reading(ledger, row["id"]) if row["state"] == State.MOVED else {}
    return models.Listing(**_listed(row, reading, _days(ledger, row), ledger.now))


def endpoint(
    ledger: Snapshot, row: Json, seen: Sequence[Seen]
) -> models.Endpoint | models.OptedOut:
    """`seen` holds all its observations."""
    if row["status"] == Status.OPTED_OUT:
        return models.OptedOut(id=row["public_id"], url=row["url"])
    reading, days = history.reading(ledger, row["id"]), _days(ledger, row)
    server, surface = reading.get("target") or reading, history.surface(ledger, row["id"])
    names = sorted({vantage for _, vantage, _ in days})
    vantages = [_figures(name, seen, days, ledger.now) for name in names]
    return models.Endpoint(
        **_listed(row, reading, days, ledger.now),
        detail=_text(reading, "detail"),
        location=_text(reading, "location"),
        transport=_text(server, "transport"),
        server_version=_text(server, "server_version"),
        planned_interval_seconds=row["interval"],
        measured_interval_seconds=_measured(vantages, history.own_vantages(ledger)),
        last_24h=periods.last_days(seen, 1, ledger.now),
        last_7d=periods.last_days(seen, 7, ledger.now),
        vantages=vantages,
        oauth=next(_fitting(models.OAuth.model_validate, [dig(server, "oauth")]), None),
        tools=_tools(surface) if surface else None,
        exchanges=exchanges(ledger, reading.get("exchanges", [])),
    )


def exchanges(ledger: Snapshot, kept: list[Json]) -> list[models.Exchange]:
    """A redirect or a lock may have led to someone else, who has opted out since."""
    made = list(_fitting(models.Exchange.model_validate, kept))
    withheld = set(filter(ledger.is_opted_out, {exchange.url for exchange in made}))
    return [exchange for exchange in made if exchange.url not in withheld]


def events(lines: list[Json]) -> list[Event]:
    return list(_fitting(EVENT.validate_python, lines))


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


def corrections(ledger: Snapshot, row: Json, *window: int) -> list[models.Correction]:
    return [
        models.Correction(
            made_at=timestamp(at / 1000), state=state, note=note, observation=observation(row, seen)
        )
        for seen, at, state, note in history.corrections(ledger, row["id"], *window)
    ]


def day(sums: DaySums) -> models.Day:
    return models.Day(day=date_of(sums[0]), vantage=sums[1], **asdict(sums[2]))


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)


def _fitting(validate: Callable[[Any], _Model], stored: Iterable[Any]) -> Iterator[_Model]:
    """One odd record from an imported ledger must not take a page or a feed with it."""
    for each in filter(None, stored):
        try:
            yield validate(each)
        except ValidationError as error:
            warn(f"a damaged record is left out: {error.errors()[0]['loc']}")


def _text(stored: Any, name: str) -> str | None:
    value = dig(stored, name)
    return value if isinstance(value, str) else None


def _tools(surface: Surface) -> models.Tools:
    items = [tool for tool in surface.tools if isinstance(tool, dict)]
    return models.Tools(items=items, whole=surface.digest is not None, digest=surface.digest)


def _days(ledger: Snapshot, row: Json) -> list[DaySums]:
    return history.days(ledger, row["id"], first=periods.first_day_shown(ledger.now))


def _listed(row: Json, reading: Json, days: list[DaySums], now: int) -> Json:
    as_stored = ("url", "status", "server_name", "state", "reason", "up", "latency_ms", "tier")
    state = _text(reading, "target_state") or row["state"]
    return {name: row[name] for name in as_stored} | {
        "id": row["public_id"],
        "domains": representable(list(json.loads(row["domains"]))),
        "target_state": _text(reading, "target_state"),
        "proven": _proven(state, row["up"], row["alive"]),
        "unconfirmed": bool(row["unconfirmed"]),
        "since": _time(row["since"]),
        "probed_at": _time(row["at"]),
        "vantage": row["vantage_name"],
        "revision": None if state == State.GATED else row["revision"],
        "last_30d": periods.all_days(days, now),
        "strip": periods.each_day(days, now),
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
        measured_interval_seconds=periods.usual_gap(recent),
        last_24h=periods.last_days(its, 1, now),
        last_7d=periods.last_days(its, 7, now),
        last_30d=periods.all_days((sums for sums in days if sums[1] == name), now),
    )


def _measured(vantages: list[models.Figures], own: set[str]) -> int | None:
    """This ledger's own comes first, as it stands beside this ledger's plan."""
    measured = [each for each in vantages if each.measured_interval_seconds is not None]
    measured.sort(key=lambda each: (each.vantage in own, each.last_24h.observed))
    return measured[-1].measured_interval_seconds if measured else None
