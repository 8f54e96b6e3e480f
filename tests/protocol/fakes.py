"""Replies made by hand, and a driver that plays them to the conversation."""

import json
from dataclasses import replace

from cardprobe.protocol.conversation import converse
from cardprobe.protocol.reading import endpoint_line, judge_again
from cardprobe.wire import Reply

ORIGIN = "https://a.example"
URL = f"{ORIGIN}/mcp"
MODERN, NEWEST, OLDER = "2026-07-28", "2025-11-25", "2025-06-18"
DISCOVER, INITIALIZE = "server/discover", "initialize"
NOTIFY, TOOLS = "notifications/initialized", "tools/list"
STREAM = {"content-type": "text/event-stream"}
MOST_ASKS = 250


def http(status=200, body=b"", headers=None, **fields):
    headers = headers or {}
    if isinstance(body, dict | list):
        body, headers = json.dumps(body), {"content-type": "application/json"} | headers
    return Reply(status, headers, body.encode() if isinstance(body, str) else body, **fields)


def failed(failure):
    return Reply(failure=failure)


def result(value, status=200, headers=None, id_="$ID", **fields):
    return http(status, {"jsonrpc": "2.0", "id": id_, "result": value}, headers, **fields)


def error(code, message="no", status=200, headers=None, **data):
    body = {"code": code, "message": message, "data": data}
    return http(status, {"jsonrpc": "2.0", "id": None, "error": body}, headers)


def greeting(version=OLDER, **fields):
    value = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}}
    return result(value, **fields)


def discovered(*versions):
    return result({"supportedVersions": list(versions), "capabilities": {"tools": {}}})


def tools(*names, **more):
    return result({"tools": [{"name": name} for name in names], **more})


def streamed(reply, before=b"", after=b"\n\n"):
    return replace(reply, headers=STREAM, body=before + b"data: " + reply.body + after)


HEALTHY = {DISCOVER: http(400), INITIALIZE: greeting(), NOTIFY: http(202), TOOLS: tools("t")}


class Talk:
    """One whole conversation, checked for what must hold of every line.

    A script's keys are JSON-RPC methods, HTTP methods or URLs; anything else gets a 404. A list
    is played in turn, and its last reply repeats. A script may also be a function of the ask.
    """

    def __init__(self, script, url=URL, **options):
        self.asks, self.steps, self._script = [], [], script
        talk, reply = converse(url, **options), None
        try:
            while len(self.asks) < MOST_ASKS:
                reply = self._answer(talk.send(reply))
            raise AssertionError("the conversation does not end")
        except StopIteration as done:
            self.line = endpoint_line(url, [], done.value)
        written = json.dumps(self.line, allow_nan=False, ensure_ascii=False).encode()
        assert judge_again(json.loads(written)) == self.line

    def __getitem__(self, field):
        return self.line[field]

    def sent(self, step):
        return [ask for ask, name in zip(self.asks, self.steps, strict=True) if name == step]

    def params(self, step, name):
        return [json.loads(ask.body)["params"].get(name) for ask in self.sent(step)]

    def _answer(self, ask):
        message = json.loads(ask.body or "{}")
        self.asks.append(ask)
        self.steps.append(message.get("method", ask.method))
        reply = self._script(ask) if callable(self._script) else self._scripted(ask)
        body = reply.body.replace(b'"$ID"', json.dumps(message.get("id")).encode())
        cut = ask.max_bytes is not None and len(body) > ask.max_bytes
        return replace(
            reply, body=body[: ask.max_bytes], truncated=reply.truncated or cut, at=1.8e9 + 0.1234
        )

    def _scripted(self, ask):
        step = self.steps[-1]
        key = next((key for key in (ask.url, step, ask.method) if key in self._script), None)
        replies = self._script.get(key, http(404))
        if not isinstance(replies, list):
            return replies
        return replies[min(self.steps.count(step), len(replies)) - 1]
