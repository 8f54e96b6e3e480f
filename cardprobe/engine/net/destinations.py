"""Sends a message to an Apprise URL, and lets no part of the URL reach a log or an error."""

import logging
import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode
from apprise.plugins import N_MGR
from apprise.plugins.pagerduty import NotifyPagerDuty, PagerDutyAction

from cardprobe.core.errors import InputError

SEND_SECONDS = 30.0

_SCHEME = r"[a-z][a-z0-9+.-]*://"
_LIBRARIES = ("apprise", "urllib3", "requests_oauthlib", "oauthlib", "paho", "slixmpp")
_STATUS = re.compile(r"error=(?P<http>\d{3})\b|(?:\(|refused: )(?P<smtp>[45]\d\d),? b['\"]")
_REJECTIONS = ("HTTP 400", "HTTP 409", "HTTP 413", "HTTP 422", "SMTP 550", "SMTP 552", "SMTP 554")
_NO_ANSWER = {
    "timed out": "no answer in time",
    "connection refused": "the connection was refused",
    "certificate_verify_failed": "its certificate is not trusted",
    "failed to resolve|name or service|name resolution|nodename": "its name does not resolve",
    "starttls": "it does not offer STARTTLS",
    "ssl": "a TLS failure",
    "connection error": "the connection failed",
}
_logged: ContextVar[list[str]] = ContextVar("logged")
_reached: ContextVar[list[object]] = ContextVar("reached")


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    body: str
    mood: str = "info"
    """An Apprise type: info, success, warning or failure."""
    key: str | None = None
    """What it is about. An outage and its recovery share one."""


@dataclass(frozen=True, slots=True)
class Undelivered:
    cause: str
    """In our own words, since a library's may quote the URL."""
    unreachable: bool = False
    """No other message would get through now."""
    partly: bool = False
    """Some recipients took it and the rest never will, so another try would only repeat it."""

    @property
    def rejected(self) -> bool:
        """Whether the service objects to this message, and may take others."""
        return self.cause in _REJECTIONS


class Destination:
    def __init__(self, position: int, url: str) -> None:
        self.url = url
        self._plugin = plugin = _plugin_for(position, url)
        self.name = f"destination {position} ({plugin.service_name})"
        self.room = int(plugin.body_maxlen)
        """The characters that a message may have."""
        if plugin.overflow_mode == OverflowMode.UPSTREAM:
            plugin.overflow_mode = OverflowMode.TRUNCATE
        plugin.mark_delivered = lambda recipient, **_: _reached.get([]).append(recipient)
        # Left to itself, PagerDuty would open a second incident for each recovery.
        self.resolves = isinstance(plugin, NotifyPagerDuty) and not plugin.dedup
        if self.resolves and not re.search(r"[?&]action=", url, re.IGNORECASE):
            plugin.action = PagerDutyAction.MAP

    def send(self, message: Message) -> Undelivered | None:
        """Blocks for up to SEND_SECONDS, however slowly a server trickles its answer."""
        outcome: Future[Undelivered | None] = Future()
        # Not a pool, whose threads are joined at exit.
        threading.Thread(
            target=lambda: outcome.set_result(self._send(message)), daemon=True
        ).start()
        try:
            return outcome.result(SEND_SECONDS)
        except TimeoutError:
            return Undelivered(_NO_ANSWER["timed out"], unreachable=True)

    def _send(self, message: Message) -> Undelivered | None:
        logged: list[str] = []
        _logged.set(logged)
        _reached.set([])
        if self.resolves:
            self._plugin.dedup = message.key
        try:
            sent = self._plugin.notify(
                body=message.body,
                title=message.title,
                notify_type=NotifyType(message.mood),
                body_format=NotifyFormat.TEXT,  # so Apprise escapes it for each service
            )
        except Exception as error:  # a plugin's own fault, whose text may hold the URL
            return Undelivered(f"Apprise raised {type(error).__name__}")
        if sent:
            return None
        why = _why("\n".join(logged))
        may_pass = why.unreachable or why.cause.startswith(("HTTP 5", "SMTP 4"))
        return replace(why, partly=bool(_reached.get()) and not may_pass)


def open_destinations(urls: Sequence[str]) -> list[Destination]:
    """Raises InputError for a bad URL. One that is given twice counts once."""
    for library in map(logging.getLogger, _LIBRARIES):
        library.propagate, library.handlers = False, [_Collect()]
    logging.getLogger("apprise").setLevel(logging.DEBUG)
    return [Destination(urls.index(url) + 1, url) for url in dict.fromkeys(urls)]


class _Collect(logging.Handler):
    """Keeps what is logged about a failed send, to find its cause."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING or "Exception: " in str(record.msg)[:30]:
            _logged.get([]).append(record.getMessage())


def _plugin_for(position: int, url: str) -> Any:
    def bad(cause: str) -> InputError:
        return InputError(f"URL {position} of --notify or CARDPROBE_NOTIFY {cause}")

    if not re.match(_SCHEME, url, re.IGNORECASE):
        raise bad("does not start with a scheme such as slack://; write a space in a URL as %20")
    asset = AppriseAsset(app_id="cardprobe", app_desc="cardprobe", interpret_emojis=False)
    asset.app_url = asset.image_url_mask = asset.image_url_logo = ""
    try:
        plugin = Apprise.instantiate(url, asset=asset)
    except Exception:  # its text may hold the URL
        plugin = None
    if plugin is not None:
        return plugin
    scheme = url.partition(":")[0].lower()
    if scheme in ("http", "https"):
        raise bad("is no hook that Apprise knows; to post plain JSON, use jsons:// or --webhook")
    if scheme not in N_MGR:
        raise bad("has a scheme that Apprise does not know")
    service = N_MGR[scheme]
    if not service.enabled:
        raise bad(f"is for {service.service_name}, which needs a package that is not installed")
    raise bad(f"lacks a part that {service.service_name} needs, or has a wrong one")


def _why(logged: str) -> Undelivered:
    if found := _STATUS.search(logged):
        cause = f"HTTP {found['http']}" if found["http"] else f"SMTP {found['smtp']}"
        return Undelivered(cause, unreachable=cause in ("HTTP 429", "SMTP 421", "SMTP 535"))
    for sign, cause in _NO_ANSWER.items():
        if re.search(sign, logged, re.IGNORECASE):
            return Undelivered(cause, unreachable=True)
    return Undelivered("it was refused, or the URL names no valid recipient")
