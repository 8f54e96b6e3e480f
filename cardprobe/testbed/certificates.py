"""A throwaway authority that mints a certificate for whichever name a client requests."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

import trustme
from OpenSSL import SSL
from twisted.internet.interfaces import IOpenSSLServerConnectionCreator
from zope.interface import implementer  # type: ignore[import-untyped]

_CACHED_NAMES = 4096


@implementer(IOpenSSLServerConnectionCreator)
class Certificates:
    def __init__(self, name_to_show: Callable[[str | None], str | None]) -> None:
        """`name_to_show` gets the name in each hello. None, in or out, stands for loopback."""
        self._name_to_show = name_to_show
        self._authority = trustme.CA(key_type=trustme.KeyType.ECDSA)
        self._valid_from: datetime | None = None
        self._valid_until: datetime | None = None
        self.ends: dict[str, datetime] = {}
        """When the certificates of these hosts end. Set it before their first handshake."""
        self._context_for = lru_cache(_CACHED_NAMES)(self._mint)
        self._loopback = self._mint("localhost", "127.0.0.1")
        self._loopback.set_tlsext_servername_callback(self._on_hello)

    @property
    def authority_pem(self) -> bytes:
        return self._authority.cert_pem.bytes()

    def set_validity(self, valid_from: datetime | None, valid_until: datetime | None) -> None:
        """Gives every named host a new certificate. None stands for the far past or future."""
        self._valid_from, self._valid_until = valid_from, valid_until
        self._context_for.cache_clear()

    def serverConnectionForTLS(self, protocol: object) -> SSL.Connection:  # noqa: N802
        return SSL.Connection(self._loopback)

    def _on_hello(self, connection: SSL.Connection) -> None:
        sent = connection.get_servername()
        name = self._name_to_show(sent.decode("latin-1").lower() if sent else None)
        if name is None:
            return
        # trustme takes only valid IDNA, but a wildcard covers a first label like `my_host`.
        for identity in (name, f"*.{name.partition('.')[2]}"):
            try:
                connection.set_context(self._context_for(identity))
            except ValueError:
                continue
            return

    def _mint(self, *names: str) -> SSL.Context:
        context = SSL.Context(SSL.TLS_SERVER_METHOD)
        # A resumed handshake shows no certificate, which would hide a change of script.
        context.set_options(SSL.OP_NO_TICKET)
        context.set_session_cache_mode(SSL.SESS_CACHE_OFF)
        self._authority.issue_cert(
            *names,
            key_type=trustme.KeyType.ECDSA,
            not_before=self._valid_from,
            not_after=self.ends.get(names[0], self._valid_until),
        ).configure_cert(context)
        return context
