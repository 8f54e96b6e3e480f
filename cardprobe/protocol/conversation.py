"""The live probe as a state machine with no I/O.

`converse` is a generator: it yields each `Ask`, is sent the `Reply`, and returns the exchanges.
It only decides what to ask next. What it all means is for `reading` to say.
"""

from collections.abc import Generator

from cardprobe.protocol import oauth, requests
from cardprobe.protocol.evidence import evidence, reported_versions
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.handshake import Handshake, handshake_of
from cardprobe.protocol.reading import deciding, redirect_target
from cardprobe.protocol.refusals import TURNED_AWAY, refusal
from cardprobe.protocol.revisions import HANDSHAKE, MODERN
from cardprobe.protocol.states import Reason, State
from cardprobe.protocol.tools import declares_tools, list_all_tools
from cardprobe.wire import Ask, Reply

Conversation = Generator[Ask, Reply, list[Exchange]]
_Steps = Generator[Ask, Reply, None]

_MAY_BE_LEGACY = (400, 404, 405)
_ENDS_THE_TALK = (Reason.REDIRECT, *TURNED_AWAY)
_NEED_MORE = (State.GATED, State.MOVED)
_OPENINGS = (Step.DISCOVER, Step.INITIALIZE, Step.STREAM)


def converse(url: str, max_oauth_gets: int = oauth.MAX_GETS) -> Conversation:
    """The endpoint's exchanges, then those of a same-origin 307 or 308's target."""
    if "{" in url:
        return []
    exchanges = yield from _Probe(url, max_oauth_gets).run()
    if target := redirect_target(exchanges):
        exchanges += yield from _Probe(target, max_oauth_gets).run()
    return exchanges


def converse_as_before(url: str, known: Handshake) -> Conversation:
    """Opens with what worked last time. Gives nothing if the server has changed since."""
    exchanges = yield from _Probe(url, 0).resume(known)
    unanswered = not _may_go_on(exchanges[0]) and deciding(exchanges)[0].state not in _NEED_MORE
    return exchanges if unanswered or handshake_of(exchanges) == known else []


class _Probe:
    def __init__(self, url: str, max_oauth_gets: int) -> None:
        self._url, self._max_oauth_gets = url, max_oauth_gets
        self._exchanges: list[Exchange] = []
        self._closed: set[str] = set()

    def run(self) -> Conversation:
        discovery = yield from self._do(requests.discover(self._url))
        if evidence(discovery) == Reason.DISCOVERED and MODERN in reported_versions(discovery):
            yield from self._list_tools(discovery, session=None)
        elif _may_go_on(discovery):
            yield from self._shake_hands(discovery)
        yield from self._close_sessions()
        if self._may_be_legacy():
            yield from self._do(requests.open_stream(self._url))
            yield from self._close_sessions()
        reason, lock = deciding(self._exchanges)
        if reason.state == State.GATED:
            self._exchanges += yield from oauth.fetch_metadata(lock, self._max_oauth_gets)
        return self._exchanges

    def resume(self, known: Handshake) -> Conversation:
        if known.offered:
            greeting = yield from self._do(requests.initialize(self._url, known.offered))
            yield from self._follow_greeting(greeting)
        else:
            yield from self._do(requests.open_stream(self._url))
        yield from self._close_sessions()
        return self._exchanges

    def _shake_hands(self, discovery: Exchange) -> _Steps:
        greeting = yield from self._do(requests.initialize(self._url, HANDSHAKE[0]))
        if greeting.result is None and _may_go_on(greeting):
            listed = reported_versions(greeting) or reported_versions(discovery)
            if older := next((version for version in HANDSHAKE[1:] if version in listed), None):
                greeting = yield from self._do(requests.initialize(self._url, older))
        yield from self._follow_greeting(greeting)

    def _follow_greeting(self, greeting: Exchange) -> _Steps:
        if evidence(greeting) != Reason.INITIALIZED:
            return
        session = _session_headers(greeting)
        notified = yield from self._do(requests.initialized(self._url, session))
        heard = notified.reply.status is not None and refusal(notified.reply) not in TURNED_AWAY
        if heard and evidence(notified) is None:
            yield from self._list_tools(greeting, session)

    def _list_tools(self, greeting: Exchange, session: dict[str, str] | None) -> _Steps:
        if declares_tools(greeting):
            self._exchanges += yield from list_all_tools(self._url, session)

    def _close_sessions(self) -> _Steps:
        """Some servers open a session even to refuse a request, so every opening is looked at."""
        openings = [e for e in self._exchanges if e.step in _OPENINGS]
        sessions = {h.get(requests.SESSION_HEADER): h for h in map(_session_headers, openings)}
        for session_id, headers in sessions.items():
            if session_id and session_id not in self._closed:
                self._closed.add(session_id)
                yield from self._do(requests.close(self._url, headers))

    def _may_be_legacy(self) -> bool:
        posts = [e for e in self._exchanges if e.step in (Step.DISCOVER, Step.INITIALIZE)]
        shown = set(map(evidence, posts))
        if shown & {Reason.DISCOVERED, Reason.INITIALIZED, Reason.RESULT_UNDER_ERROR}:
            return False
        hinted = Reason.LEGACY_SSE in shown or any(e.reply.status in _MAY_BE_LEGACY for e in posts)
        return hinted and _may_go_on(posts[-1])

    def _do(self, performing: requests.Performing) -> requests.Performing:
        exchange = yield from performing
        self._exchanges.append(exchange)
        return exchange


def _may_go_on(exchange: Exchange) -> bool:
    """Not after a lock, a redirect, a refusal to talk or a network failure."""
    reply, shown = exchange.reply, evidence(exchange)
    if reply.status is None or (reply.status == 503 and reply.retry_after):
        return False
    return shown is not None and shown.state != State.GATED and shown not in _ENDS_THE_TALK


def _session_headers(opening: Exchange) -> dict[str, str]:
    headers = {}
    if evidence(opening) == Reason.INITIALIZED:
        headers[requests.VERSION_HEADER] = opening.result["protocolVersion"]
    if session_id := opening.reply.headers.get(requests.SESSION_HEADER.lower()):
        headers[requests.SESSION_HEADER] = session_id
    return headers
