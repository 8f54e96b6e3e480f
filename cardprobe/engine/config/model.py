"""Every setting, with its parser and its default. docs/settings.md says what each one means."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cardprobe import __version__
from cardprobe.core.errors import InputError
from cardprobe.core.maintenance import Window, parse_windows
from cardprobe.core.text import user_path
from cardprobe.core.urls import Target
from cardprobe.core.via import Via
from cardprobe.engine.config import values
from cardprobe.rule import archive, request

MAX_HOSTS_WITHOUT_CONTACT = 100
GITHUB_URL = "https://api.github.com"


@dataclass(frozen=True)
class Config:
    """A field annotated with a parser is a setting: `host_delay` is CARDPROBE_HOST_DELAY."""

    download_timeout: Annotated[float, values.deadline] = request.TIMEOUT_SECONDS
    download_maxsize: Annotated[int, values.positive] = request.MAX_BODY_BYTES
    dns_timeout: Annotated[float, values.deadline] = 20
    dns_retry_seconds: Annotated[float, values.seconds] = 5.5
    concurrent_requests: Annotated[int, values.positive] = 600
    address_cap: Annotated[int, values.positive] = 64
    contact: Annotated[str | None, values.contact] = None
    operator_contact: Annotated[str | None, values.contact] = None
    control_url: Annotated[str | None, values.url] = None
    offline_seconds: Annotated[float | None, values.seconds] = None
    proxy: Annotated[str | None, values.proxy] = None
    retry_seconds: Annotated[float, values.seconds] = request.RETRY_SECONDS
    host_delay: Annotated[float, values.seconds] = 1
    optout_file: Annotated[Path | None, values.existing_file] = None
    robotstxt_obey: Annotated[bool | None, values.switch] = None
    db: Annotated[Path | None, user_path] = None
    """None means no ledger, as in the self-check. Loading gives the user's own by default."""
    allow_private: Annotated[bool, values.switch] = False
    ca_file: Annotated[Path | None, values.trust_store] = None
    dns_servers: Annotated[tuple[str, ...], values.name_servers] = ()
    connect_to: Annotated[str | None, values.address_and_port] = None
    brands_file: Annotated[Path | None, values.existing_file] = None
    webhook_url: Annotated[str | None, values.url] = None
    notify: Annotated[tuple[str, ...], values.url_list] = field(default=(), repr=False)
    base_url: Annotated[str | None, values.public_address] = None
    alert_kinds: Annotated[tuple[str, ...], values.words] = ()
    alert_after: Annotated[int, values.failures] = 2
    maintenance: Annotated[tuple[Window, ...], parse_windows] = ()
    cdx_url: Annotated[str, values.url] = "https://web.archive.org/cdx/search/cdx"
    cdx_delay: Annotated[float, values.seconds] = 2.5
    cdx_timeout: Annotated[float, values.deadline] = 60
    archive_cutoff: Annotated[str, values.day] = archive.CUTOFF
    registry_url: Annotated[str, values.base_url] = "https://registry.modelcontextprotocol.io"
    github_url: Annotated[str, values.base_url] = GITHUB_URL
    github_token: Annotated[str | None, values.token] = field(default=None, repr=False)
    gitlab_url: Annotated[str, values.base_url] = "https://gitlab.com"
    nuget_url: Annotated[str, values.base_url] = "https://api.nuget.org"
    osv_url: Annotated[str, values.base_url] = "https://api.osv.dev"
    npm_url: Annotated[str | None, values.base_url] = None
    pypi_url: Annotated[str | None, values.base_url] = None
    workers: int = 1
    """How many processes share the cap on each address."""
    via: Via | None = None

    def via_for(self, target: Target) -> Via | None:
        return self.via if self.via and self.via.covers(target) else None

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
        """Refuses a large run unless the hosts' owners have a way to reach the operator."""
        distinct: set[str] = set()
        for host in () if self.contact else filter(None, hosts):
            distinct.add(host)
            if len(distinct) > MAX_HOSTS_WITHOUT_CONTACT:
                raise InputError(
                    f"this run would contact more than {MAX_HOSTS_WITHOUT_CONTACT} hosts, so set "
                    "CARDPROBE_CONTACT to a URL or e-mail address where their owners can reach you"
                )
