"""One step of a conversation with its reply: all that the live reading is made from."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from cardprobe.jsontext import Json, dig
from cardprobe.protocol.answers import find_answer
from cardprobe.text import timestamp
from cardprobe.wire import Ask, Reply, reply_fields, reply_of

# A page is never MCP, and its first part is enough to say what it is.
_KEPT_OF_A_PAGE = 16 * 1024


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
        return find_answer(self.reply.body, self.request_id)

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
        reply = replace(reply_of(line), at=datetime.fromisoformat(line["at"]).timestamp())
        request = line["method"], line["url"], line["sent_headers"], line["sent"]
        return cls(Step(line["step"]), *request, reply)


def perform(step: Step, ask: Ask, sent: Json | None = None) -> Generator[Ask, Reply, Exchange]:
    reply = yield ask
    if reply.is_page and len(reply.body) > _KEPT_OF_A_PAGE:
        reply = replace(reply, body=reply.body[:_KEPT_OF_A_PAGE], truncated=True)
    return Exchange(step, ask.method, ask.url, dict(ask.headers), sent, reply)
