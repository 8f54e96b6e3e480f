"""The Internet Archive's CDX API: the query for a first capture, and what its reply means.

waybackpy builds the query and reads the row. Its own fetching is never used: it blocks, has
no timeout, and takes a 429 for "no capture".
"""

from dataclasses import dataclass

from cardprobe.jsontext import Json, parse_json
from cardprobe.rule.archive import Unknown
from cardprobe.wire import Ask, Reply

HTML = "text/html"
RETRIES = 3
RATE_LIMIT_PAUSE = 60.0

_EXCLUSIONS = (b"AdministrativeAccessControlException", b"RobotAccessControlException")
WORTH_ASKING_AGAIN = frozenset({Unknown.RATE_LIMITED, Unknown.SERVER_ERROR, Unknown.NO_ANSWER})


@dataclass(frozen=True, slots=True)
class Lookup:
    row: Json | None = None
    unknown: Unknown | None = None


def first_capture_query(endpoint: str, url: str, *, non_html: bool, timeout: float) -> Ask:
    # Scrapy imports every spider for any crawl, and waybackpy is slow to import.
    from waybackpy import WaybackMachineCDXServerAPI
    from waybackpy.cdx_utils import full_url

    query = WaybackMachineCDXServerAPI(
        url.replace("*", "%2A"),  # a star would widen the match
        filters=["statuscode:200", *([f"!mimetype:{HTML}"] if non_html else [])],
        match_type="exact",
    )
    payload = {"output": "json", "limit": "1"}
    query.add_payload(payload)
    return Ask(full_url(endpoint, payload), timeout=timeout, from_setting=True)


def read_lookup(reply: Reply) -> Lookup:
    if reply.status == 429:
        return Lookup(unknown=Unknown.RATE_LIMITED)
    if reply.status != 200 and any(marker in reply.body for marker in _EXCLUSIONS):
        return Lookup(unknown=Unknown.EXCLUDED)
    if reply.status is None or reply.failure:
        return Lookup(unknown=Unknown.NO_ANSWER)
    if reply.status >= 500:
        return Lookup(unknown=Unknown.SERVER_ERROR)
    if reply.status != 200:
        return Lookup(unknown=Unknown.BAD_REPLY)
    try:
        return Lookup(row=_first_row(reply.body))
    except (ValueError, KeyError, TypeError):
        return Lookup(unknown=Unknown.BAD_REPLY)


def pause_after(reply: Reply, tries: int, delay: float) -> float:
    """Seconds for which all traffic to the Archive stops after this reply."""
    unknown = read_lookup(reply).unknown
    if unknown not in WORTH_ASKING_AGAIN:
        return delay
    if reply.retry_after is not None:
        return max(delay, reply.retry_after)
    return max(delay, RATE_LIMIT_PAUSE) if unknown == Unknown.RATE_LIMITED else delay * 2.0**tries


def _first_row(body: bytes) -> Json | None:
    from waybackpy.cdx_snapshot import CDXSnapshot

    table = parse_json(body.decode("utf-8-sig"))
    if not isinstance(table, list) or (table and "timestamp" not in table[0]):
        raise ValueError("not a CDX table")
    if len(table) < 2:
        return None
    snapshot = CDXSnapshot(dict(zip(table[0], table[1], strict=True)))
    return {
        "at": snapshot.datetime_timestamp.isoformat() + "Z",
        "original": snapshot.original,
        "mimetype": snapshot.mimetype,
    }
