"""One libcurl transfer. Whatever arrived is kept, however the transfer ends."""

import re
import socket
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pycurl

from cardprobe.core.guard import is_public
from cardprobe.core.http import Failure, HttpRequest, HttpResult, http_date
from cardprobe.core.reply_record import Trace
from cardprobe.core.text import timestamp
from cardprobe.core.urls import Target
from cardprobe.engine.config import Config
from cardprobe.engine.net.failures import (
    HTTP2_ERRORS,
    RequestFailed,
    curl_failure,
    socks_failure,
    tunnel_failure,
)
from cardprobe.engine.net.resolver import Lookup
from cardprobe.engine.net.session import HostSession, private_cache
from cardprobe.engine.net.unpacking import UNPACKING_ERRORS, Unpacker

_STOP = 0  # from a write callback, this ends the transfer
_SHORT_BODY = 64 * 1024
_WORTH_A_CONNECTION = 512 * 1024  # decoded bytes that cost as much to drop as a new handshake
_DRAIN_SECONDS = 1.0
_BUFFER_BYTES = 128 * 1024
_STATUS_LINE = re.compile(r"HTTP/[0-9.]+[ \t]+([0-9]{3})", re.IGNORECASE)
_BLANKS = " \t\r\n"  # str.strip() alone would also take bytes that are part of a UTF-8 letter


@dataclass(slots=True)
class Route:
    """Where a transfer may connect."""

    target: Target
    addresses: Sequence[str]
    """Resolved and vetted; empty when a proxy or CONNECT_TO decides."""
    guarded: bool
    session: HostSession | None = None
    """Keeps the connection for the conversation's next request."""
    lookup: Lookup | None = None
    stands_in: bool = False
    """It leads to the server of `--via`, whose address and certificate are not the host's."""

    @property
    def host_addresses(self) -> Sequence[str]:
        """All that the host is known to have, even those that may not be used."""
        return self.lookup.records if self.lookup else self.addresses


class Transfer:
    def __init__(
        self, request: HttpRequest, route: Route, config: Config, trust_store: str
    ) -> None:
        self._request, self._route, self._config = request, route, config
        self._room = self._room_for(request)
        self._status: int | None = None
        self._headers: dict[str, str] = {}
        self._heard = self._headers_ended = False
        self._body = bytearray()
        self._capped = self._satisfied = False
        self._is_http2 = self.http2_broke = False
        self._left_to_drain, self._drain_until = _WORTH_A_CONNECTION, 0.0
        self._watch = request.watch() if request.watch else None
        self._socket_refusal: tuple[Failure, str] | None = None
        self._bad_encoding: str | None = None
        self._last_tried: str | None = None
        self._talking_to_proxy = bool(config.proxy)
        self._keeper = route.session if request.for_document else None
        self._settings = route.target.origin, route.addresses, request.timeout, self._wants_http2
        kept = self._keeper and self._keeper.take_handle(self._settings)
        self._curl = kept or pycurl.Curl()
        if not kept:
            self._set_connection(trust_store)
        self._set_request()

    @property
    def _wants_http2(self) -> bool:
        return bool(self._keeper and self._keeper.may_use_http2)

    async def run(self, multi: pycurl.AsyncCurlMulti) -> HttpResult:
        at, started = time.time(), time.monotonic()
        failure, detail = None, ""
        try:
            await multi.perform(self._curl)
        except pycurl.error as error:
            if not (self._capped or self._satisfied):
                failure, detail = self._explain(*error.args)
                self.http2_broke = error.args[0] in HTTP2_ERRORS
        finally:
            trace, body = self._trace(), bytes(self._body)
            self._body.clear()
            if self._keeper and self._status and not failure:
                self._keeper.keep_handle(self._settings, self._curl)
            else:
                self._curl.close()
        if not (self._status or failure or self._request.connect_only):
            failure, detail = Failure.BAD_HTTP, "the reply has no final status"
        return HttpResult(
            status=self._status,
            headers=self._headers if self._status else {},
            body=body,
            truncated=self._capped or bool(failure and self._status),
            failure=failure,
            # libcurl may quote the host's bytes, and a lone surrogate can't be written to a file.
            detail=detail.encode(errors="replace").decode(),
            at=at,
            elapsed_ms=round((time.monotonic() - started) * 1000),
            trace=trace,
        )

    def _room_for(self, request: HttpRequest) -> int:
        return self._config.download_maxsize if request.max_bytes is None else request.max_bytes

    def _trace(self) -> Trace:
        info, trace = self._curl.getinfo, _trace_of(self._route.lookup)
        trace["reused"] = self._last_tried is None
        if not self._config.proxy:  # a proxy's address is the operator's own business
            trace["address"] = info(pycurl.PRIMARY_IP) or self._last_tried
        if not trace["reused"]:
            trace["connect_ms"] = _phase_ms(info(pycurl.CONNECT_TIME))
            trace["tls_ms"] = _phase_ms(info(pycurl.APPCONNECT_TIME))
        if self._heard:
            trace["first_byte_ms"] = _phase_ms(info(pycurl.STARTTRANSFER_TIME))
        if (session := self._route.session) and session.notes_hosts and not self._route.stands_in:
            origin, addresses = self._route.target.origin, self._route.host_addresses
            if trace["tls_ms"] is not None and self._route.target.scheme == "https":
                session.validity[origin] = _validity(self._curl.getinfo_raw(pycurl.INFO_CERTINFO))
            trace["has_ipv4"] = any(":" not in a for a in addresses) if addresses else None
            starts, trace["certificate_expires"] = session.validity.get(origin, (None, None))
            if self._request.dates_certificate:
                trace["certificate_starts"] = starts
        return trace

    def _set_connection(self, trust_store: str) -> None:
        setopt, config, target = self._curl.setopt, self._config, self._route.target
        setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        session = self._route.session
        http2 = self._wants_http2
        version = pycurl.CURL_HTTP_VERSION_2TLS if http2 else pycurl.CURL_HTTP_VERSION_1_1
        setopt(pycurl.HTTP_VERSION, version)
        setopt(pycurl.BUFFERSIZE, _BUFFER_BYTES)
        setopt(pycurl.NOSIGNAL, True)
        timeout_ms = round((self._request.timeout or config.download_timeout) * 1000)
        setopt(pycurl.TIMEOUT_MS, timeout_ms * self._request.patience)
        setopt(pycurl.CONNECTTIMEOUT_MS, timeout_ms)
        if session:
            setopt(pycurl.SHARE, session.connections)
            if session.notes_hosts:
                setopt(pycurl.OPT_CERTINFO, True)
        else:
            setopt(pycurl.SHARE, private_cache(pycurl.LOCK_DATA_DNS))
            setopt(pycurl.FRESH_CONNECT, True)
            setopt(pycurl.FORBID_REUSE, True)
        setopt(pycurl.SSL_SESSIONID_CACHE, False)  # a resumed session would skip the certificate
        # With a file and no folder, libcurl parses the trust store once instead of every time.
        setopt(pycurl.CAINFO, trust_store.encode())
        if sys.platform == "win32":  # Schannel has no CA folder, and would fetch revocation lists
            setopt(pycurl.SSL_OPTIONS, pycurl.SSLOPT_NO_REVOKE)
        else:
            self._curl.unsetopt(pycurl.CAPATH)
        # Both are set even when empty, or the environment's would apply.
        setopt(pycurl.PROXY, config.proxy or "")
        setopt(pycurl.NOPROXY, "")
        if config.proxy:
            # Without a tunnel, the proxy's own error page would pass for the host's answer.
            setopt(pycurl.HTTPPROXYTUNNEL, True)
            setopt(pycurl.PROXY_CAINFO, trust_store.encode())
        if config.connect_to:
            setopt(pycurl.CONNECT_TO, [f"::{config.connect_to}"])
        elif self._route.addresses and not target.is_address:
            self._pin_addresses()

    def _pin_addresses(self) -> None:
        target = self._route.target
        listed = ",".join(f"[{a}]" if ":" in a else a for a in self._route.addresses)
        self._curl.setopt(pycurl.RESOLVE, [f"{target.host}:{target.port}:{listed}"])

    def _set_request(self) -> None:
        setopt, request = self._curl.setopt, self._request
        setopt(pycurl.URL, self._route.target.url)
        setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        if self._config.proxy:
            setopt(pycurl.PREREQFUNCTION, self._leave_proxy_behind)
        if request.connect_only:
            setopt(pycurl.CONNECT_ONLY, True)
            return
        if request.body is not None or request.method == "POST":
            setopt(pycurl.POSTFIELDS, request.body or b"")
        if request.method == "HEAD":
            setopt(pycurl.NOBODY, True)
        setopt(pycurl.CUSTOMREQUEST, request.method)
        # To libcurl "Name:" means leave it out, and "Name;" means send it empty.
        lines = [
            f"{name}: {text}" if text else f"{name};" for name, text in request.headers.items()
        ]
        setopt(pycurl.HTTPHEADER, [line.encode("latin-1") for line in (*lines, "Expect:")])
        setopt(pycurl.USERAGENT, self._config.user_agent)
        # Compression is undone even if it was not requested, so the cap counts decoded bytes.
        setopt(pycurl.ACCEPT_ENCODING, "gzip" if request.for_document else "identity")
        if request.unpacks_zstd:
            setopt(pycurl.HTTP_CONTENT_DECODING, False)
        setopt(pycurl.HEADERFUNCTION, self._take_header)
        setopt(pycurl.WRITEFUNCTION, self._take_body)

    def _open_socket(self, _purpose: int, address: Any) -> socket.SocketType | int:
        """The guard's last word: this is the address that libcurl is about to use."""
        self._last_tried = address.addr[0]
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
            self._status, self._is_http2 = _final_status(line), line.startswith("HTTP/2")
        elif not line:
            self._headers_ended = True
        elif ":" in line:
            name, _, value = line.partition(":")
            name = name.strip(_BLANKS).lower()
            values = self._headers.get(name), value.strip(_BLANKS)
            self._headers[name] = ", ".join(filter(None, values))

    @cached_property
    def _unpacker(self) -> Unpacker:
        return Unpacker(self._headers.get("content-encoding", ""))

    def _take_body(self, data: bytes) -> int | None:
        try:
            if self._request.unpacks_zstd:
                # One byte more than fits shows that the cap is reached.
                data = self._unpacker.unpack(data, self._room - len(self._body) + 1)
        except UNPACKING_ERRORS as error:
            self._bad_encoding = str(error)
            return _STOP
        return self._keep(data)

    def _keep(self, data: bytes) -> int | None:
        if self._satisfied:
            self._left_to_drain -= len(data)
            return (
                None if self._left_to_drain > 0 and time.monotonic() < self._drain_until else _STOP
            )
        room = self._room - len(self._body)
        self._body += data[:room]
        self._capped = len(data) > room
        if self._watch and not self._is_short() and self._watch(data[:room]):
            self._satisfied, self._capped = True, False
            self._drain_until = time.monotonic() + _DRAIN_SECONDS
            return None if self._is_worth_draining() else _STOP
        return _STOP if self._capped else None

    def _is_short(self) -> bool:
        """A short body is read to its end, since leaving early costs the connection."""
        return 0 <= self._stated_length() <= _SHORT_BODY

    def _is_worth_draining(self) -> bool:
        """In HTTP/2 a reply can be left at no cost to the connection."""
        closes = "close" in self._headers.get("connection", "").lower()
        may_drain = self._keeper and not closes and not self._is_http2
        return bool(may_drain) and self._stated_length() <= _WORTH_A_CONNECTION

    def _stated_length(self) -> int:
        length = self._headers.get("content-length", "")
        return int(length[:12]) if length.isdecimal() else -1

    def _explain(self, code: int, message: str = "") -> tuple[Failure, str]:
        if self._socket_refusal and code == pycurl.E_COULDNT_CONNECT:
            return self._socket_refusal
        if self._bad_encoding is not None:
            return Failure.BAD_ENCODING, self._bad_encoding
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


def unsent(failed: RequestFailed, lookup: Lookup | None = None) -> HttpResult:
    """The result of a request that ended before any connection was tried."""
    trace = _trace_of(lookup) if lookup else None
    return HttpResult(failure=failed.failure, detail=str(failed), at=time.time(), trace=trace)


def _trace_of(lookup: Lookup | None) -> Trace:
    trace: Trace = {
        "dns": lookup.outcome.value if lookup else None,
        "dns_tries": lookup.tries if lookup else 0,
        "dns_ms": lookup.elapsed_ms if lookup else None,
        "address": None,
        "reused": False,
        "connect_ms": None,
        "tls_ms": None,
        "first_byte_ms": None,
    }
    if lookup and lookup.cnames:
        trace["cnames"] = list(lookup.cnames)
    return trace


def _validity(chain: list[list[tuple[bytes, bytes]]]) -> tuple[str | None, str | None]:
    """When the host's own certificate starts and expires."""
    own = dict(chain[0]) if chain else {}
    return _moment(own.get(b"Start date", b"")), _moment(own.get(b"Expire date", b""))


def _moment(written: bytes) -> str | None:
    """OpenSSL writes a date as mail does."""
    moment = http_date(written.decode("latin-1"))
    return None if moment is None else timestamp(moment)


def _phase_ms(seconds: float) -> int | None:
    """libcurl gives zero for a phase that was never reached."""
    return round(seconds * 1000) if seconds else None


def _final_status(line: str) -> int | None:
    """None for an interim 1xx reply and for its headers. Nothing in HTTP follows a 101."""
    match = _STATUS_LINE.match(line)
    status = int(match[1]) if match else 0
    return status if status >= 200 or status == 101 else None
