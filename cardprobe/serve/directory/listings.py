"""Finds, counts and orders the directory's endpoints. `wanted` maps FILTERS to their values.

A retired endpoint is left out, unless that status is the one wanted.
"""

import json
from dataclasses import dataclass

from cardprobe.core.jsontext import Json
from cardprobe.monitor.figures import DAY_MS
from cardprobe.monitor.store.observations import uptime_of
from cardprobe.serve.directory.patterns import domain_in, patterns_for
from cardprobe.serve.directory.snapshot import Snapshot, Status, Up

_PAST = ", ".join(f"'{status}'" for status in Status if status.is_past)
_LATENCY = f"CASE WHEN status NOT IN ({_PAST}) THEN latency_ms END"
_UP = (
    f"CASE WHEN up IS NULL OR status IN ({_PAST}, '{Status.UNKNOWN}', '{Status.SKIPPED}')"
    f" THEN '{Up.UNKNOWN}' WHEN up THEN '{Up.TRUE}' ELSE '{Up.FALSE}' END"
)
# The stored figure is exact until the period moves on, at midnight.
_UPTIME = f"iif(at / {DAY_MS} = :now / {DAY_MS}, uptime, {uptime_of('listed.id')})"
_RANKS = " ".join(f"WHEN '{status}' THEN {rank}" for rank, status in enumerate(Status))
_ORDERS = {
    "url": "host",
    "status": f"CASE status {_RANKS} END",
    "since": "since",
    "revision": "revision",
    "latency": _LATENCY,
    "uptime": _UPTIME,
}
SORTS = tuple(sign + name for name in _ORDERS for sign in ("", "-"))
_EQUAL = {
    "up": f"{_UP} = :up",
    "status": "status = :status",
    "state": "state = :state",
    "revision": "revision = :revision",
    "tier": "tier = :tier",
    "vantage": "vantage = (SELECT id FROM vantages WHERE name = :vantage)",
}
FILTERS = {"q", *_EQUAL}


@dataclass(frozen=True, slots=True)
class Tally:
    """The first three ignore the filters `up` and `status`, so that a page can offer each."""

    by_up: dict[Up, int]
    by_status: dict[Status, int]
    retired: int
    found: int
    """How many pass every filter."""


def tally(ledger: Snapshot, wanted: Json) -> Tally:
    where, parameters = _where(wanted | {"up": None, "status": None}, with_retired=True)
    query = f"SELECT {_UP}, status, count(*) FROM listed WHERE {where} GROUP BY 1, 2"
    by_up, by_status, found = dict.fromkeys(Up, 0), dict.fromkeys(Status, 0), 0
    for up, status, number in ledger.rows(query, **parameters):
        listed = status != Status.RETIRED
        by_up[up] += number * listed
        by_status[status] += number
        has_status = status == wanted["status"] if "status" in wanted else listed
        found += number * (has_status and wanted.get("up", up) == up)
    retired = by_status.pop(Status.RETIRED)
    return Tally(by_up, by_status, retired, found)


def find(ledger: Snapshot, wanted: Json, sort: str, limit: int, offset: int) -> list[Json]:
    where, parameters = _where(wanted)
    order = _ORDERS[sort.removeprefix("-")] + (" DESC" if sort.startswith("-") else "")
    # Only the keys are sorted, which keeps a deep page cheap.
    query = (
        f"SELECT public_id FROM listed WHERE {where}"
        f" ORDER BY {order} NULLS LAST, host, url, public_id LIMIT :limit OFFSET :offset"
    )
    keys = [key for (key,) in ledger.rows(query, limit=limit, offset=offset, **parameters)]
    return by_public_id(ledger, keys)


def by_public_id(ledger: Snapshot, keys: list[str]) -> list[Json]:
    query = (
        f"SELECT listed.*, {_LATENCY} AS latency_ms, vantages.name AS vantage_name"
        " FROM listed LEFT JOIN vantages ON vantages.id = vantage"
        " WHERE public_id IN (SELECT value FROM json_each(:keys))"
    )
    found = {row["public_id"]: row for row in ledger.records(query, keys=json.dumps(keys))}
    return [found[key] for key in keys if key in found]


def choices(ledger: Snapshot) -> dict[str, list[str]]:
    """The values that each filter could find."""
    rows = ledger.rows(
        "SELECT revision, tier, (SELECT name FROM vantages WHERE id = vantage)"
        " FROM (SELECT DISTINCT revision, tier, vantage FROM listed WHERE retired_at IS NULL)"
    )
    return {
        name: [str(value) for value in sorted({row[column] for row in rows} - {None})]
        for column, name in enumerate(("revision", "tier", "vantage"))
    }


def _where(wanted: Json, *, with_retired: bool = False) -> tuple[str, Json]:
    parameters = dict(wanted)
    conditions = [test for name, test in _EQUAL.items() if wanted.get(name) is not None]
    if not with_retired and wanted.get("status") != Status.RETIRED:
        conditions.append("retired_at IS NULL")
    if q := wanted.get("q"):
        patterns = {f"q{index}": pattern for index, pattern in enumerate(patterns_for(q))}
        parameters |= patterns | {"domain": domain_in(q)}
        found = _matching("url", "server_name", list(patterns))
        if "*" not in q:  # masking is slow, and adds nothing but stars
            stored = _matching("never_shown_url", "never_shown_name", list(patterns))
            found = f"{stored} AND {found}"
        domain = f"{_like('value', ['domain'])} OR {_like('folded_address(value)', ['domain'])}"
        conditions.append(
            f"(({found}) OR ((domains LIKE '%xn--%' OR domains LIKE '%' || :domain || '%'"
            f" ESCAPE '\\') AND EXISTS (SELECT 1 FROM json_each(domains) WHERE {domain})))"
        )
    return " AND ".join(conditions) or "true", parameters


def _matching(url: str, name: str, patterns: list[str]) -> str:
    """LIKE ignores the case of ASCII alone. Folding is slow, so only other text is folded."""
    is_encoded = f"(instr({url}, 'xn--') OR instr({url}, '%'))"
    is_not_ascii = f"length({name}) != length(CAST({name} AS BLOB))"
    return (
        f"({_like(url, patterns)} OR {_like(name, patterns[:1])}"
        f" OR ({is_encoded} AND {_like(f'folded_address({url})', patterns)})"
        f" OR ({is_not_ascii} AND {_like(f'folded({name})', patterns[:1])}))"
    )


def _like(text: str, patterns: list[str]) -> str:
    return "(" + " OR ".join(rf"{text} LIKE :{name} ESCAPE '\'" for name in patterns) + ")"
