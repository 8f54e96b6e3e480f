"""One libcurl transfer. Whatever arrived is kept, however the transfer ends."""

import re
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pycurl

from cardprobe.config import Config
from cardprobe.net.failures import curl_failure, socks_failure, tunnel_failure
from cardprobe.net.guard import is_public
from cardprobe.net.visit import Visit, private_cache
from cardprobe.urls import Target
from cardprobe.wire import Ask, Failure, Reply

_STOP = 0  # from a write callback, this ends the transfer
_SHORT_BODY = 64 * 1024
_STATUS_LINE = re.compile(r"HTTP/[0-9.]+[ \t]+([0-9]{3})", re.IGNORECASE)
_BLANKS = " \t\r\n"  # str.strip() alone would also take bytes that are part of a UTF-8 letter


@dataclass(frozen=True, slots=True)
class Route:
    """Where a transfer may connect."""

    target: Target
    addresses: Sequence[str]
    """Resolved and vetted; empty when a proxy or CONNECT_TO decides."""
    guarded: bool
    visit: Visit | None = None
    """Keeps the connection for the conversation's next request."""


class Transfer:
    def __init__(self, ask: Ask, route: Route, config: Config, trust_store: str) -> None:
        self._ask, self._route, self._config = ask, route, config
        self._room = config.download_maxsize if ask.max_bytes is None else ask.max_bytes
        self._status: int | None = None
        self._headers: dict[str, str] = {}
        self._heard = self._headers_ended = False
        self._body = bytearray()
        self._capped = self._satisfied = False
        self._watch = ask.watch() if ask.watch else None
        self._socket_refusal: tuple[Failure, str] | None = None
        self._talking_to_proxy = bool(config.proxy)
        self._curl = pycurl.Curl()
        self._set_connection(trust_store)
        self._set_request()

    async def run(self, multi: pycurl.AsyncCurlMulti) -> Reply:
        at, started = time.time(), time.monotonic()
        failure, detail = None, ""
        try:
            await multi.perform(self._curl)
        except pycurl.error as error:
            if not (self._capped or self._satisfied):
                failure, detail = self._explain(*error.args)
        finally:
            self._curl.close()
        if not (self._status or failure or self._ask.connect_only):
            failure, detail = Failure.BAD_HTTP, "the reply has no final status"
        return Reply(
            status=self._status,
            headers=self._headers if self._status else {},
            body=bytes(self._body),
            truncated=self._capped or bool(failure and self._status),
            failure=failure,
            # libcurl may quote the host's bytes, and a lone surrogate can't be written to a file.
            detail=detail.encode(errors="replace").decode(),
            at=at,
            elapsed_ms=round((time.monotonic() - started) * 1000),
        )

    def _set_connection(self, trust_store: str) -> None:
        setopt, config, target = self._curl.setopt, self._config, self._route.target
        setopt(pycurl.URL, target.url)
        setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        setopt(pycurl.NOSIGNAL, True)
        timeout_ms = round((self._ask.timeout or config.download_timeout) * 1000)
        setopt(pycurl.TIMEOUT_MS, timeout_ms)
        setopt(pycurl.CONNECTTIMEOUT_MS, timeout_ms)
        setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        if self._route.visit:
            setopt(pycurl.SHARE, self._route.visit.connections)
        else:
            setopt(pycurl.SHARE, private_cache(pycurl.LOCK_DATA_DNS))
            setopt(pycurl.FRESH_CONNECT, True)
            setopt(pycurl.FORBID_REUSE, True)
        setopt(pycurl.SSL_SESSIONID_CACHE, False)  # a resumed session would skip the certificate
        # With a file and no folder, libcurl parses the trust store once instead of every time.
        setopt(pycurl.CAINFO, trust_store.encode())
        self._curl.unsetopt(pycurl.CAPATH)
        # Both are set even when empty, or the environment's would apply.
        setopt(pycurl.PROXY, config.proxy or "")
        setopt(pycurl.NOPROXY, "")
        if config.proxy:
            # Without a tunnel, the proxy's own error page would pass for the host's answer.
            setopt(pycurl.HTTPPROXYTUNNEL, True)
            setopt(pycurl.PROXY_CAINFO, trust_store.encode())
            setopt(pycurl.PREREQFUNCTION, self._leave_proxy_behind)
        if config.connect_to:
            setopt(pycurl.CONNECT_TO, [f"::{config.connect_to}"])
        elif self._route.addresses and not target.is_address:
            self._pin_addresses()

    def _pin_addresses(self) -> None:
        target = self._route.target
        listed = ",".join(f"[{a}]" if ":" in a else a for a in self._route.addresses)
        self._curl.setopt(pycurl.RESOLVE, [f"{target.host}:{target.port}:{listed}"])

    def _set_request(self) -> None:
        setopt, ask = self._curl.setopt, self._ask
        if ask.connect_only:
            setopt(pycurl.CONNECT_ONLY, True)
            return
        if ask.body is not None or ask.method == "POST":
            setopt(pycurl.POSTFIELDS, ask.body or b"")
        if ask.method == "HEAD":
            setopt(pycurl.NOBODY, True)
        setopt(pycurl.CUSTOMREQUEST, ask.method)
        # To libcurl "Name:" means leave it out, and "Name;" means send it empty.
        lines = [f"{name}: {text}" if text else f"{name};" for name, text in ask.headers.items()]
        setopt(pycurl.HTTPHEADER, [line.encode("latin-1") for line in (*lines, "Expect:")])
        setopt(pycurl.USERAGENT, self._config.user_agent)
        # Asks for no compression but undoes it if it comes, so the cap counts decoded bytes.
        setopt(pycurl.ACCEPT_ENCODING, "identity")
        setopt(pycurl.HEADERFUNCTION, self._take_header)
        setopt(pycurl.WRITEFUNCTION, self._take_body)

    def _open_socket(self, _purpose: int, address: Any) -> socket.SocketType | int:
        """The guard's last word: this is the address that libcurl is about to use."""
        if self._route.guarded and not is_public(address.addr[0]):
            self._socket_refusal = Failure.PRIVATE_ADDRESS, f"{address.addr[0]} is not public"
            return pycurl.SOCKET_BAD
        try:
            opened = socket.SocketType(address.family, address.socktype, address.protocol)
            # pycurl takes a duplicate, and a failure there would read as a refused connection.
            socket.close(socket.dup(opened.fileno()))
        except OSError as error:
            self._socket_refusal = Failure.LOCAL_FAULT, f"no socket: {error.strerror}"
            return pycurl.SOCKET_BAD
        return opened

    def _leave_proxy_behind(self, *_addresses: Any) -> int:
        self._talking_to_proxy = False
        return pycurl.PREREQFUNC_OK

    def _take_header(self, raw: bytes) -> None:
        if self._talking_to_proxy or self._headers_ended:  # later lines are trailers
            return
        self._heard = True
        # libcurl has already joined folded lines.
        line = raw.decode("latin-1").strip(_BLANKS)
        if self._status is None:
            self._status = _final_status(line)
        elif not line:
            self._headers_ended = True
        elif ":" in line:
            name, _, value = line.partition(":")
            name = name.strip(_BLANKS).lower()
            values = self._headers.get(name), value.strip(_BLANKS)
            self._headers[name] = ", ".join(filter(None, values))

    def _take_body(self, data: bytes) -> int | None:
        room = self._room - len(self._body)
        self._body += data[:room]
        self._capped = len(data) > room
        if self._watch and not self._is_short() and self._watch(data[:room]):
            self._satisfied, self._capped = True, False
        return _STOP if self._capped or self._satisfied else None

    def _is_short(self) -> bool:
        """A short body is read to its end, since leaving early costs the connection."""
        length = self._headers.get("content-length", "")
        return length.isdecimal() and len(length) < 10 and int(length) <= _SHORT_BODY

    def _explain(self, code: int, message: str = "") -> tuple[Failure, str]:
        if self._socket_refusal and code == pycurl.E_COULDNT_CONNECT:
            return self._socket_refusal
        info = self._curl.getinfo
        if self._talking_to_proxy:
            if self._config.proxy and self._config.proxy.lower().startswith("socks"):
                at_proxy = socks_failure(code, message)
            else:
                at_proxy = tunnel_failure(code, info(pycurl.HTTP_CONNECTCODE))
            if at_proxy:
                return at_proxy, f"proxy: {message}"
        failure = curl_failure(code, message, info(pycurl.OS_ERRNO))
        if failure == Failure.LOCAL_FAULT and self._heard:
            failure = Failure.BAD_HTTP  # the host was asked, and its answer broke the transfer
        return failure, message


def _final_status(line: str) -> int | None:
    """None for an interim 1xx reply and for its headers. Nothing in HTTP follows a 101."""
    match = _STATUS_LINE.match(line)
    status = int(match[1]) if match else 0
    return status if status >= 200 or status == 101 else None
