"""Every setting with its default. docs/settings.md says what each one means."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cardprobe import __version__
from cardprobe.errors import InputError
from cardprobe.rule import archive, request
from cardprobe.wire import MAX_AT_ONE_ADDRESS

MAX_HOSTS_WITHOUT_CONTACT = 100
GITHUB_URL = "https://api.github.com"


@dataclass(frozen=True)
class Config:
    download_timeout: float = request.TIMEOUT_SECONDS
    download_maxsize: int = request.MAX_BODY_BYTES
    dns_timeout: float = 20
    concurrent_requests: int = 256
    contact: str | None = None
    control_url: str | None = None
    offline_seconds: float | None = None
    proxy: str | None = None
    retry_seconds: float = request.RETRY_SECONDS
    host_delay: float = 1
    optout_file: Path | None = None
    robotstxt_obey: bool | None = None
    db: Path | None = None
    """None means no ledger, as in the self-check. Loading gives the user's own by default."""
    allow_private: bool = False
    ca_file: Path | None = None
    dns_servers: tuple[str, ...] = ()
    connect_to: str | None = None
    brands_file: Path | None = None
    webhook_url: str | None = None
    cdx_url: str = "https://web.archive.org/cdx/search/cdx"
    cdx_delay: float = 2.5
    cdx_timeout: float = 60
    archive_cutoff: str = archive.CUTOFF
    registry_url: str = "https://registry.modelcontextprotocol.io"
    github_url: str = GITHUB_URL
    github_token: str | None = field(default=None, repr=False)
    osv_url: str = "https://api.osv.dev"
    npm_url: str | None = None
    pypi_url: str | None = None
    address_cap: int = MAX_AT_ONE_ADDRESS
    """Not a setting. A worker gets its share of it."""

    @property
    def user_agent(self) -> str:
        return f"cardprobe/{__version__}" + (f" (+{self.contact})" if self.contact else "")

    @property
    def offline_patience(self) -> float:
        """Seconds to wait for the network to come back. A short trial run gives up sooner."""
        if self.offline_seconds is not None:
            return self.offline_seconds
        return min(max(self.retry_seconds, 30), 600)

    def require_contact(self, hosts: Iterable[str | None]) -> None:
        distinct: set[str] = set()
        for host in () if self.contact else filter(None, hosts):
            distinct.add(host)
            if len(distinct) > MAX_HOSTS_WITHOUT_CONTACT:
                raise InputError(
                    f"this run would contact more than {MAX_HOSTS_WITHOUT_CONTACT} hosts, so set "
                    "CARDPROBE_CONTACT to a URL or e-mail address where their owners can reach you"
                )
