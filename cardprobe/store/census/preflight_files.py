"""The files that `preflight` reads: a policy, a client's configuration, earlier decisions."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cardprobe.census.clients import Configured, configured_servers
from cardprobe.census.decision import replay
from cardprobe.census.policies import POLICIES, Policy, built_in, policy_from
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.store.documents import read_document
from cardprobe.store.textfile import read_text, refusal
from cardprobe.text import user_path

_LIKE_A_BUILT_IN = re.compile(r"[\w-]+(@\w+)?")
_SPACE = re.compile(r"\s*")


def read_policy(named: str) -> Policy:
    """A built-in name wins, so that a file in the working folder can't pose as one."""
    path = user_path(named)
    if named in POLICIES or (_LIKE_A_BUILT_IN.fullmatch(named) and not path.exists()):
        return built_in(named)
    document = read_document(path)
    try:
        return policy_from(document)
    except InputError as error:
        raise refusal(path, str(error)) from None


def read_configuration(path: Path) -> list[Configured]:
    if servers := list(configured_servers(read_document(path, once_each=False))):
        return servers
    raise refusal(path, "it configures no server under mcpServers, servers or mcp_servers")


def read_replays(path: Path) -> list[Json]:
    """JSON lines, or the same pretty-printed."""
    lines: list[Json] = []
    try:
        lines.extend(map(replay, _values("".join(read_text(path)))))
    except (ValueError, RecursionError):
        raise refusal(path, f"decision {len(lines) + 1} is not JSON") from None
    except InputError as error:
        raise InputError(f"can't replay decision {len(lines) + 1} of {path}: {error}") from None
    if not lines:
        raise refusal(path, "it holds no decision")
    return lines


def _values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield from value if isinstance(value, list) else [value]
