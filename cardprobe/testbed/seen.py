"""A request as the testbed received it."""

from dataclasses import dataclass
from typing import Any

from cardprobe.jsontext import dig, parse_json


@dataclass(slots=True)
class Seen:
    host: str
    """From the Host header, in lower case and without the port."""
    method: str
    path: str
    """With the query."""
    headers: dict[str, str]
    """Names are in lower case; the values of a repeated header are joined with commas."""
    body: bytes
    rpc: str | None
    """The JSON-RPC method."""
    at: float
    connection: int
    ended: float | None = None
    """When the answer was finished or the connection closed."""

    def field(self, *keys: str) -> Any:
        """A value in the JSON body, or None."""
        return json_field(self.body, *keys)


def json_field(body: bytes, *keys: str) -> Any:
    try:
        return dig(parse_json(body.decode()), *keys)
    except ValueError:
        return None
