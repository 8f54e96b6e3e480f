"""One step of a conversation with its reply: all that the live reading is made from."""

import re
from collections.abc import Generator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from cardprobe.jsontext import Json, dig
from cardprobe.protocol.answers import answer_among, loose_json
from cardprobe.protocol.events import Event, EventStream
from cardprobe.text import epoch_of, timestamp
from cardprobe.wire import Ask, Reply, reply_fields, reply_of

# A page is never MCP, and its first part is enough to say what it is.
_KEPT_OF_A_PAGE = 16 * 1024
_BEGINS_A_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:data|event|id|retry)?:")


class Step(StrEnum):
    DISCOVER = "server/discover"
    INITIALIZE = "initialize"
    INITIALIZED = "notifications/initialized"
    TOOLS = "tools/list"
    CLOSE = "close"
    STREAM = "stream"
    RESOURCE_METADATA = "resource_metadata"
    AUTHORIZATION_SERVER = "authorization_server"


@dataclass(frozen=True)
class Exchange:
    step: Step
    method: str
    url: str
    sent_headers: dict[str, str]
    sent: Json | None
    """The JSON-RPC message."""
    reply: Reply

    @cached_property
    def answer(self) -> Json | None:
        return answer_among(self.document, self.events, self.request_id)

    @cached_property
    def document(self) -> Any:
        """The body as JSON, or None."""
        return loose_json(self.reply.body)

    @property
    def is_stream(self) -> bool:
        """A page of documentation that quotes some events is not one."""
        labelled = self.reply.media_type == "text/event-stream"
        return labelled or bool(_BEGINS_A_STREAM.match(self.reply.body))

    @property
    def events(self) -> list[Event]:
        return self._as_stream[0]

    @property
    def resumable(self) -> bool:
        return self._as_stream[1]

    @cached_property
    def _as_stream(self) -> tuple[list[Event], bool]:
        stream = EventStream()
        return stream.read_all(self.reply.body if self.is_stream else b""), stream.resumable

    @property
    def request_id(self) -> int | None:
        request_id: int | None = dig(self.sent, "id")
        return request_id

    @property
    def result(self) -> Any:
        return dig(self.answer, "result")

    def to_line(self) -> Json:
        return {
            "step": self.step.value,
            "method": self.method,
            "url": self.url,
            "sent_headers": self.sent_headers,
            "sent": self.sent,
            "at": timestamp(self.reply.at),
            **reply_fields(self.reply),
        }

    @classmethod
    def from_line(cls, line: Json) -> "Exchange":
        reply = replace(reply_of(line), at=epoch_of(line["at"]))
        request = line["method"], line["url"], line["sent_headers"], line["sent"]
        return cls(Step(line["step"]), *request, reply)


def perform(step: Step, ask: Ask, sent: Json | None = None) -> Generator[Ask, Reply, Exchange]:
    reply = yield ask
    if reply.is_page and len(reply.body) > _KEPT_OF_A_PAGE:
        reply = replace(reply, body=reply.body[:_KEPT_OF_A_PAGE], truncated=True)
    return Exchange(step, ask.method, ask.url, dict(ask.headers), sent, reply)
