"""Maintenance windows: when they are open, and which endpoints they are for."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cardprobe.core.urls import Target, target_of

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?"
_WINDOW = re.compile(
    rf"(?:(?P<start>{_MOMENT})/(?P<end>{_MOMENT})"
    r"|(?:(?P<days>[a-z, -]+) )?(?P<opens>\d\d?:\d\d) ?- ?(?P<closes>\d\d?:\d\d))"
    r"(?: (?!for\b)(?P<zone>\S+))?(?: for (?P<targets>.+))?",
    re.IGNORECASE,
)
_EXAMPLES = (
    "'sun 23:00-01:00 Europe/Berlin for shop.example' or '2027-01-05T22:00/2027-01-06T02:00'"
)


@dataclass(frozen=True)
class OneOff:
    start: float
    end: float

    def holds(self, moment: float) -> bool:
        return self.start <= moment < self.end


@dataclass(frozen=True)
class Weekly:
    days: frozenset[int]
    """Those on which it opens. Monday is 0."""
    opens: time
    closes: time
    zone: tzinfo

    def holds(self, moment: float) -> bool:
        local = datetime.fromtimestamp(moment, self.zone)
        if self.opens < self.closes:
            return local.weekday() in self.days and self.opens <= local.time() < self.closes
        if local.time() >= self.opens:
            return local.weekday() in self.days
        return (local - timedelta(days=1)).weekday() in self.days and local.time() < self.closes


@dataclass(frozen=True)
class Window:
    period: OneOff | Weekly
    hosts: frozenset[str] = frozenset()
    urls: frozenset[str] = frozenset()
    """With neither hosts nor URLs, it is for every endpoint."""

    def covers(self, host: str, url: str, moment: float) -> bool:
        applies = host in self.hosts or url in self.urls or not (self.hosts or self.urls)
        return applies and self.period.holds(moment)


def parse_windows(text: str) -> tuple[Window, ...]:
    """Reads windows that `;` or a new line separates. A ValueError says what was expected."""
    return tuple(_window(" ".join(one.split())) for one in re.split("[;\n]", text) if one.strip())


def _window(text: str) -> Window:
    if not (found := _WINDOW.fullmatch(text)):
        raise ValueError(f"windows such as {_EXAMPLES}")
    zone = _zone(found["zone"])
    period: OneOff | Weekly
    if found["start"]:
        period = OneOff(_moment(found["start"], zone), _moment(found["end"], zone))
        if period.end <= period.start:
            raise ValueError("windows that end after they start")
    else:
        if found["opens"].zfill(5) == found["closes"].zfill(5):
            raise ValueError("windows with two different times; a whole day is 00:00-24:00")
        closes = "00:00" if found["closes"] == "24:00" else found["closes"]
        period = Weekly(_days(found["days"]), _time(found["opens"]), _time(closes), zone)
    names = [name.rstrip(",") for name in (found["targets"] or "").split()]
    urls = frozenset(_target(name).url for name in names if "://" in name)
    hosts = [host for name in names if "://" not in name for host in name.split(",")]
    return Window(period, frozenset(map(_host, hosts)), urls)


def _zone(name: str | None) -> tzinfo:
    try:
        return UTC if name is None or name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            "windows with a time zone such as Europe/Berlin, and with `for` before any host"
        ) from None


def _moment(text: str, zone: tzinfo) -> float:
    try:
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except ValueError:
        raise ValueError("windows with dates and times that exist") from None


def _time(text: str) -> time:
    try:
        return time.fromisoformat(text.zfill(5))
    except ValueError:
        raise ValueError("windows with times from 00:00 to 24:00") from None


def _days(text: str | None) -> frozenset[int]:
    if text is None or text.lower() == "daily":
        return frozenset(range(7))
    days: set[int] = set()
    for span in re.split(", ?| ", text.lower()):
        first, last = _day(span.partition("-")[0]), _day(span.split("-", 1)[-1])
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return frozenset(days)


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if name in (day, day[:3]):
            return number
    raise ValueError("windows with days such as sun, mon-fri or sat,sun")


def _host(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+|\[[\w:]+\]", name):
        raise ValueError("windows for whole host names or URLs")
    return _target(f"https://{name}/").host


def _target(url: str) -> Target:
    if (target := target_of(url)) is None:
        raise ValueError("windows for whole host names or URLs")
    return target
