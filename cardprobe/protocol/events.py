"""Server-sent events, by the HTML standard's line rules.

Any split of the same bytes gives the same events, and no input raises.
"""

import codecs
import re
from dataclasses import dataclass

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    data: str


class EventStream:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._line: list[str] = []
        self._after_cr = False
        self._data: list[str] = []
        self.name = ""
        """Of the event that is under way."""
        self.resumable = False
        """An event id was given, so the server may expect the client to come back for more."""

    def feed(self, chunk: bytes) -> list[Event]:
        """The events that this chunk completes."""
        text = self._decoder.decode(chunk)
        if not text:
            return []
        if self._after_cr:
            text = text.removeprefix("\n")
        self._after_cr = text.endswith("\r")
        *ended, rest = _LINE_END.split(text)
        events = []
        for piece in ended:
            line, self._line = "".join([*self._line, piece]), []
            if line:
                self._take_field(line)
                continue
            if self._data:
                events.append(Event(self.name or "message", "\n".join(self._data)))
            self.name, self._data = "", []
        self._line.append(rest)
        return events

    def unfinished(self) -> Event | None:
        """The event so far, as if the stream ended here. Some servers never send the blank line."""
        field, value = _split("".join(self._line))
        data = [*self._data, value] if field == "data" else self._data
        return Event(self.name or "message", "\n".join(data)) if data else None

    def read_all(self, body: bytes) -> list[Event]:
        events = self.feed(body)
        return [*events, last] if (last := self.unfinished()) else events

    def _take_field(self, line: str) -> None:
        field, value = _split(line)
        if field == "data":
            self._data.append(value)
        elif field == "event":
            self.name = value
        elif field == "id":
            self.resumable = True


def _split(line: str) -> tuple[str, str]:
    field, _, value = line.partition(":")
    return field, value.removeprefix(" ")
