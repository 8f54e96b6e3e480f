"""URLs and `curl` lines that are fit for a public CI log and for a shell."""

import json
import shlex
from collections.abc import Iterable, Sequence

from cardprobe import __version__
from cardprobe.cards.fetch import ACCEPT, Fetch
from cardprobe.cards.lint.secrets import Secrets
from cardprobe.cards.model import Card, Dialect
from cardprobe.protocol.exchange import Exchange, Step
from cardprobe.protocol.refusals import refusal
from cardprobe.protocol.requests import SESSION_HEADER
from cardprobe.text import printable
from cardprobe.urls import target_of
from cardprobe.wire import Failure, Reply

_LONGEST_SHOWN = 200
_HUNG_UP = (Failure.EMPTY_REPLY, Failure.RESET)
# -g: brackets in a stranger's URL must not make curl ask for a whole range of URLs.
_CURL = ("curl", "-gisS", "-m", "10")


class Quoter:
    def __init__(self, secrets: Iterable[Secrets] = ()) -> None:
        self._secrets = [*secrets] or [Secrets(Card(Dialect.OTHER))]

    def hide(self, url: str) -> str:
        for secrets in self._secrets:
            url = secrets.hide(url)
        return url

    def url(self, url: str) -> str:
        return printable(self.hide(url), _LONGEST_SHOWN)

    def get(self, url: str, *options: str) -> str | None:
        """None for a URL that can't be sent. Credentials are left out, as they were when asking."""
        target = target_of(self.hide(url)) or target_of(url)
        return shlex.join([*_CURL, *options, self.hide(target.url)]) if target else None

    def fetch(self, fetched: Fetch, *options: str) -> str | None:
        follow = ["-L"] if fetched.final_url != fetched.url else []
        identity = _identity(fetched.reply)
        return self.get(fetched.url, *follow, *identity, "-H", f"Accept: {ACCEPT}", *options)

    def exchange(self, exchange: Exchange, conversation: Sequence[Exchange]) -> str | None:
        line = self.get(exchange.url, *_options(exchange))
        greetings = [each for each in conversation if each.step == Step.INITIALIZE]
        if not (line and greetings and SESSION_HEADER in exchange.sent_headers):
            return line
        # Our session is closed, and its id is a secret, so the line opens one of its own.
        print_id = ("-o", "/dev/null", "-w", f"%header{{{SESSION_HEADER}}}")
        opening = self.get(exchange.url, *_options(greetings[-1]), *print_id)
        return f'{line} -H "{SESSION_HEADER}: $({opening})"'


def _options(exchange: Exchange) -> list[str]:
    options = _identity(exchange.reply)
    for name, value in exchange.sent_headers.items():
        if name != SESSION_HEADER:
            options += ["-H", printable(f"{name}: {value}")]
    if exchange.sent:
        options += ["-d", json.dumps(exchange.sent, separators=(",", ":"))]
    return options


def _identity(reply: Reply) -> list[str]:
    """A filter may go by the User-Agent, so the line for a refusal sends ours."""
    refused = refusal(reply) or (reply.status or 0) >= 406 or reply.failure in _HUNG_UP
    return ["-A", f"cardprobe/{__version__}"] if refused else []
