"""The part of a reading that is kept and published: no tools, short bodies, nothing to replay."""

from cardprobe.digest import representable
from cardprobe.jsontext import Json
from cardprobe.protocol.requests import SESSION_HEADER
from cardprobe.wire import body_of

_MAX_BODY_BYTES = 2048
_MAX_HEADER_LENGTH = 500
_MAX_HEADERS = 40
_MAX_EXCHANGES = 16
_WITHHELD = ("set-cookie", SESSION_HEADER.lower())


def kept_of(line: Json) -> Json:
    exchanges = [_exchange(exchange) for exchange in line["exchanges"][:_MAX_EXCHANGES]]
    target = line["target"] and line["target"] | {"tools": None}
    kept: Json = representable(line | {"tools": None, "target": target, "exchanges": exchanges})
    return kept


def _exchange(exchange: Json) -> Json:
    body = body_of(exchange)
    return {name: value for name, value in exchange.items() if name != "body_base64"} | {
        "sent_headers": _headers(exchange["sent_headers"]),
        "headers": _headers(exchange["headers"]),
        "body": body[:_MAX_BODY_BYTES].decode(errors="replace"),
        "truncated": exchange["truncated"] or len(body) > _MAX_BODY_BYTES,
    }


def _headers(headers: dict[str, str]) -> dict[str, str]:
    return {
        name[:_MAX_HEADER_LENGTH]: "(withheld)"
        if name.lower() in _WITHHELD
        else value[:_MAX_HEADER_LENGTH]
        for name, value in list(headers.items())[:_MAX_HEADERS]
    }
