"""What a key means, from its words: `mcpServerUrl`, `mcp_server_url` and `MCP-Server-URL` agree."""

import functools
import re
from enum import Enum, auto

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_LENGTH = 80


class Meaning(Enum):
    ASIDE = auto()
    """About something else, with all that it holds: `repository`, `tools`, `mcp_docs`."""
    UNKNOWN = auto()
    LINK = auto()
    """`url`: the address of whatever the enclosing object is."""
    BASE = auto()
    """`baseUrl`, `host`."""
    ENDPOINT = auto()
    """`endpoint`, `serverUrl`: somewhere to send requests."""
    ENDPOINTS = auto()
    """`endpoints`, `urls`: a collection that often mixes in a REST API."""
    SERVER = auto()
    """`server`, `serverInfo`."""
    SERVERS = auto()
    CONNECTION = auto()
    """`transport`, `remotes`, `http`: the way to reach whatever the enclosing object is."""
    MCP = auto()
    """`mcp`, `mcp_url`, `sse`: says MCP wherever it stands."""
    MCP_SERVERS = auto()


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ASIDE = vocabulary("""
    tool tools resource resources prompt prompts skill skills schema schemas parameters properties
    arguments examples example env headers variables
    auth oauth authentication authorization authorize security token issuer jwks login signup
    register registration callback redirect webhook webhooks
    doc docs documentation guide readme help support spec specification openapi swagger llms
    home homepage website web site page landing blog changelog sitemap rss feed
    repo repository source github git npm pypi package packages registry registries listing listings
    icon icons logo image contact author authors publisher provider vendor owner maintainer
    maintainers organization license terms privacy legal pricing payment payments billing
    health healthcheck status metrics card cards manifest catalog
    message messages description note notes comment instructions related
    webmcp browser graphql rest
""")
_MCP = vocabulary("mcp sse streamable streamablehttp")
_CONNECTION = vocabulary("""
    transport transports remote remotes connection connections connect hosted
    http https websocket ws wss jsonrpc rpc
""")
_LINK = vocabulary("url uri href address")
# Words that leave the meaning of a key as it is.
_FILLER = vocabulary("""
    url uri href address urls endpoint endpoints server servers base path info config json x v
    default primary public production prod live legacy main canonical direct alternate alternative
    fallback secondary additional local supported api service stream
""")
_NOUNS = (
    (vocabulary("base host origin"), Meaning.BASE),
    (vocabulary("endpoints urls"), Meaning.ENDPOINTS),
    (vocabulary("endpoint"), Meaning.ENDPOINT),
    (vocabulary("servers"), Meaning.SERVERS),
    (vocabulary("server"), Meaning.SERVER),
    (_LINK, Meaning.LINK),
)


@functools.lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(text))


def words_of(text: str) -> frozenset[str]:
    return _words(text[:_MAX_LENGTH])


def meaning_of(key: str) -> Meaning:
    return _meaning(words_of(key))


@functools.lru_cache(maxsize=4096)
def _meaning(words: frozenset[str]) -> Meaning:
    if words & _ASIDE and words != {"web", "socket"}:
        return Meaning.ASIDE
    own = words - _FILLER
    if own & _MCP and own <= _MCP | _CONNECTION:
        return Meaning.MCP_SERVERS if "servers" in words else Meaning.MCP
    if "mcp" in own and words & (_LINK | {"endpoint", "server"}):
        return Meaning.MCP
    if own and own <= _CONNECTION:
        return Meaning.CONNECTION
    if own - {"host", "origin"} or "api" in words:
        return Meaning.UNKNOWN
    if "server" in words and words & _LINK:
        return Meaning.ENDPOINT
    return next((meaning for nouns, meaning in _NOUNS if words & nouns), Meaning.UNKNOWN)
