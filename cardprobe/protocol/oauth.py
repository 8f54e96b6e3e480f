"""What stands behind a lock: RFC 9728 resource metadata, and the issuer's document."""

from collections.abc import Generator, Sequence

from cardprobe.jsontext import Json, dig
from cardprobe.protocol import requests
from cardprobe.protocol.challenge import challenge_header, parse_challenges
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.refusals import TURNED_AWAY, refusal
from cardprobe.protocol.states import Reason, State
from cardprobe.urls import Target, join_url, parse_url, target_of
from cardprobe.wire import NETWORK_FAILURES, Ask, Failure, Reply

MAX_GETS = 3

_RESOURCE = "/.well-known/oauth-protected-resource"
_SERVER = "/.well-known/oauth-authorization-server"
_OPENID = "/.well-known/openid-configuration"
_DEAD_ENDS = NETWORK_FAILURES | {Failure.BAD_URL, Failure.PRIVATE_ADDRESS, Failure.BAD_HTTP}


def fetch_metadata(lock: Exchange, max_gets: int) -> Generator[Ask, Reply, list[Exchange]]:
    fetched = yield from _first_document(Step.RESOURCE_METADATA, _resource_urls(lock), max_gets)
    if issuer := _issuer(_document(fetched)):
        left = max_gets - len(fetched)
        fetched += yield from _first_document(Step.AUTHORIZATION_SERVER, _server_urls(issuer), left)
    return fetched


def read_oauth(lock: Exchange, exchanges: Sequence[Exchange]) -> Json:
    """Each `resolves` is None where we could not tell, as when the GETs ran out."""
    resource_gets = [e for e in exchanges if e.step == Step.RESOURCE_METADATA]
    server_gets = [e for e in exchanges if e.step == Step.AUTHORIZATION_SERVER]
    resource, server = _document(resource_gets), _document(server_gets)
    issuer = _issuer(resource)
    resource_resolves = bool(issuer) if resource else _missed(resource_gets, _resource_urls(lock))
    server_resolves = None
    if issuer:
        matches = server is not None and server["issuer"] == issuer
        server_resolves = matches if server else _missed(server_gets, _server_urls(issuer))
    last = server_gets[-1:] or resource_gets[-1:]
    challenges = parse_challenges(challenge_header(lock.reply.headers) or "")
    return {
        "schemes": list(dict.fromkeys(challenge.scheme for challenge in challenges)),
        "resource_metadata": resource_gets[-1].url if resource else _pointer(lock),
        "resource_resolves": resource_resolves,
        "resource": dig(resource, "resource"),
        "resource_match": _match(resource["resource"], parse_url(lock.url)) if resource else None,
        "authorization_server": issuer,
        "server_resolves": server_resolves,
        "failure": next((e.reply.failure.value for e in last if e.reply.failure), None),
    }


def _first_document(
    step: Step, urls: list[str], max_gets: int
) -> Generator[Ask, Reply, list[Exchange]]:
    fetched: list[Exchange] = []
    for url in urls[:max_gets]:
        fetched.append((yield from requests.get_metadata(step, url)))
        reply = fetched[-1].reply
        if _document(fetched) or reply.failure in _DEAD_ENDS or refusal(reply) in TURNED_AWAY:
            break
    return fetched


def _document(gets: Sequence[Exchange]) -> Json | None:
    if not gets or gets[-1].reply.status != 200:
        return None
    document = gets[-1].document
    key = "resource" if gets[-1].step == Step.RESOURCE_METADATA else "issuer"
    return document if isinstance(dig(document, key), str) else None


def _missed(gets: Sequence[Exchange], urls: list[str]) -> bool | None:
    """False if the document is shown not to be there, None if it still might be."""
    if gets and gets[-1].reply.failure in _DEAD_ENDS:
        return False
    return False if len(gets) == len(urls) and all(_is_a_no(e.reply) for e in gets) else None


def _is_a_no(reply: Reply) -> bool:
    refused = refusal(reply)
    if reply.status is None or (refused and refused.state == State.UNKNOWN):
        return refused == Reason.FORBIDDEN
    return reply.status // 100 != 3 and (reply.is_page or not reply.truncated)


def _pointer(lock: Exchange) -> str | None:
    for challenge in parse_challenges(challenge_header(lock.reply.headers) or ""):
        if pointer := challenge.parameters.get("resource_metadata"):
            return join_url(lock.url, pointer)
    return None


def _resource_urls(lock: Exchange) -> list[str]:
    if pointer := _pointer(lock):
        return [pointer]
    target = parse_url(lock.url)
    return list(
        dict.fromkeys([target.origin + _RESOURCE + _path(target), target.origin + _RESOURCE])
    )


def _issuer(resource: Json | None) -> str | None:
    servers = dig(resource, "authorization_servers")
    first = servers[0] if isinstance(servers, list) and servers else None
    return first if isinstance(first, str) and first else None


def _server_urls(issuer: str) -> list[str]:
    target = target_of(issuer)
    if target is None:
        return []
    origin, path = target.origin, _path(target)
    urls = [origin + _SERVER + path, origin + _OPENID + path, origin + path + _OPENID]
    return list(dict.fromkeys(urls))


def _match(resource: str, endpoint: Target) -> str:
    named = target_of(resource)
    if named is None or named.origin != endpoint.origin:
        return "other"
    if named.path.partition("?")[2] not in ("", endpoint.path.partition("?")[2]):
        return "other"  # the query may be what tells one tenant from another
    if _path(named) == _path(endpoint):
        return "exact"
    return "prefix" if _path(endpoint).startswith(_path(named) + "/") else "other"


def _path(target: Target) -> str:
    return target.path.partition("?")[0].rstrip("/")
