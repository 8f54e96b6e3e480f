"""What a key means, from its words: `mcpServerUrl`, `mcp_server_url` and `MCP-Server-URL` agree."""

import functools
import re
from enum import StrEnum, auto

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_LENGTH = 80


class Meaning(StrEnum):
    ASIDE = auto()
    """About something else, with all that it holds: `repository`, `tools`, `mcp_docs`."""
    UNKNOWN = auto()
    WRAPPER = auto()
    """`config`, `default`: adds nothing to the object that it stands in."""
    NAMED_LINK = auto()
    """`partnerUrl`: an address, but of what is not known."""
    LINK = auto()
    """`url`: the address of whatever the enclosing object is."""
    BASE = auto()
    """`baseUrl`, `host`."""
    ENDPOINT = auto()
    """`endpoint`, `serverUrl`: somewhere to send requests."""
    ENDPOINTS = auto()
    """`endpoints`, `urls`: a collection that often mixes in a REST API."""
    SERVER = auto()
    SERVER_INFO = auto()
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
    name id identifier title message messages description note notes comment instructions related
    webmcp browser graphql rest planned future roadmap upcoming
""")
_MCP = vocabulary("mcp sse streamable streamablehttp")
_UNDOES_MCP = vocabulary("web browser planned future")
_CONNECTION = vocabulary("""
    transport transports remote remotes connection connections connect hosted
    http https websocket ws wss jsonrpc rpc
""")
_LINK = vocabulary("url uri href address")
# Words that leave the meaning of a key as it is.
_FILLER = vocabulary("""
    url uri href address urls endpoint endpoints server servers base path info config json x v
    default primary public production prod live legacy main canonical direct alternate alternative
    fallback secondary additional local supported service stream options settings
""")
_NOUNS = (
    (vocabulary("base host origin"), Meaning.BASE),
    (vocabulary("endpoints urls"), Meaning.ENDPOINTS),
    (vocabulary("endpoint"), Meaning.ENDPOINT),
    (vocabulary("servers"), Meaning.SERVERS),
    (vocabulary("info"), Meaning.SERVER_INFO),
    (vocabulary("server"), Meaning.SERVER),
    (_LINK, Meaning.LINK),
)


def meaning_of(key: str) -> Meaning:
    return _meaning(key[:_MAX_LENGTH])


@functools.lru_cache(maxsize=4096)
def _meaning(key: str) -> Meaning:
    in_order = [word.lower() for word in _WORD.findall(key)]
    words = frozenset(in_order)
    own = [word for word in in_order if word not in _FILLER]
    # The last word names the thing: `docs_mcp` is a server, and `mcp_docs` is not.
    ends_in_mcp = own[-1:] == ["mcp"] and words.isdisjoint(_UNDOES_MCP)
    if ends_in_mcp or (words & _MCP and (_MCP | _CONNECTION).issuperset(own)):
        return Meaning.MCP_SERVERS if "servers" in words else Meaning.MCP
    if words & _ASIDE:
        return Meaning.ASIDE
    if own and _CONNECTION.issuperset(own):
        return Meaning.CONNECTION
    if not words or set(own) - {"host", "origin"}:
        if "servers" in words:
            return Meaning.SERVERS
        return Meaning.NAMED_LINK if words & (_LINK | {"endpoint"}) else Meaning.UNKNOWN
    if "server" in words and words & _LINK:
        return Meaning.ENDPOINT
    return next((meaning for nouns, meaning in _NOUNS if words & nouns), Meaning.WRAPPER)
