"""Findings about a locked endpoint: whether an agent can find out how to sign in."""

from collections.abc import Iterator

from cardprobe.cards.check import kinds
from cardprobe.cards.check.advice import ADVICE
from cardprobe.cards.check.probe import Probe
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.finding import Finding
from cardprobe.jsontext import dig
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.states import Reason

_ASKS_FOR = {Reason.PAYMENT: "payment", Reason.ASKS_FOR_KEY: "a key"}


def gate_findings(probe: Probe, quote: Quoter) -> Iterator[Finding]:
    if not probe.reading["proven"]:
        url = quote.url(probe.url)
        message = (
            f"{url} asks for {_ASKS_FOR.get(probe.reason, 'a sign-in')} "
            f"({probe.reading['detail']}), but nothing proves that an MCP server is behind it. "
            "A staging password or another API looks the same."
        )
        curl = quote.exchange(probe.decisive, probe.exchanges)
        yield kinds.UNPROVEN_GATE.finding(message, url, curl=curl)
    yield from _resource_findings(probe, quote)
    yield from _server_findings(probe, quote)


def _resource_findings(probe: Probe, quote: Quoter) -> Iterator[Finding]:
    oauth, gets = probe.reading["oauth"], _gets(probe, Step.RESOURCE_METADATA)
    if not gets:
        return
    last, kind = gets[-1], kinds.OAUTH_RESOURCE
    url = quote.url(last.url)
    if oauth["resource_resolves"] is None:
        kind, problem = kinds.OAUTH_UNCHECKED, f"could not be read: {_answer(last, quote)}"
    elif oauth["resource_metadata"] is None:
        return  # none is promised or published, which `unproven-gate` has said
    elif oauth["resource"] is None:
        problem = f"is not where the endpoint says: {_answer(last, quote)}"
    elif oauth["resource_match"] != "exact":
        problem = f"at {url} is for {quote.url(oauth['resource'])}, not {quote.url(probe.url)}."
    elif not oauth["resource_resolves"]:
        problem = f'at {url} lists no "authorization_servers".'
    else:
        return
    message = f"The OAuth metadata that tells agents how to sign in {problem}"
    yield kind.finding(message, url, curl=quote.exchange(last, gets))


def _server_findings(probe: Probe, quote: Quoter) -> Iterator[Finding]:
    oauth, gets = probe.reading["oauth"], _gets(probe, Step.AUTHORIZATION_SERVER)
    listed = oauth["authorization_server"]
    if listed is None or oauth["server_resolves"]:
        return
    service, kind, fix = quote.url(listed), kinds.OAUTH_SERVER, None
    shown = gets[-1] if gets else _gets(probe, Step.RESOURCE_METADATA)[-1]
    issuer = dig(shown.document, "issuer") if gets and shown.reply.status == 200 else None
    if not gets:
        message = f'Agents can\'t sign in: the sign-in service "{service}" is not a URL.'
    elif isinstance(issuer, str):
        slash = " They differ only by a final slash." * (issuer.rstrip("/") == listed.rstrip("/"))
        message = (
            f'Agents may refuse to sign in: the sign-in service is listed as "{service}", '
            f'but its own issuer is "{quote.url(issuer)}".{slash}'
        )
        fix = f'Write exactly "{quote.url(issuer)}" in "authorization_servers".'
    elif oauth["server_resolves"] is None:
        kind = kinds.OAUTH_UNCHECKED
        message = f"The sign-in service's OAuth metadata could not be read: {_answer(shown, quote)}"
    else:
        shown = gets[0]  # the standard place, which the others only stand in for
        message = f"Agents can't sign in: {service} has no OAuth metadata. {_answer(shown, quote)}"
    yield kind.finding(message, service, fix=fix, curl=quote.exchange(shown, gets))


def _gets(probe: Probe, step: Step) -> list[Exchange]:
    return [exchange for exchange in probe.exchanges if exchange.step == step]


def _answer(get: Exchange, quote: Quoter) -> str:
    url, reply = quote.url(get.url), get.reply
    if reply.failure:
        return ADVICE[reply.failure].sentence(url, reply)
    return f"{url} answers HTTP {reply.status}" + (" with something else." if reply.ok else ".")
