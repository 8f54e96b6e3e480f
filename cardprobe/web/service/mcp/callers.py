"""The Host and Origin values that `/mcp` takes, so that no web page reaches it by DNS rebinding."""

from ipaddress import ip_address

from cardprobe.urls import parse_url
from cardprobe.web.service.site import Site

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EVERY_ADDRESS = ("0.0.0.0", "::")


def allowed_hosts(site: Site) -> list[str] | None:
    """None for any: on a network with no public address given, its names are not known.

    A page that rebinds its name still sends its own Origin with a POST, and is refused for that.
    """
    if not site.base_url and not ip_address(site.bound_to[0]).is_loopback:
        return None
    public = [parse_url(site.base_url).host] if site.base_url else []
    return _on_any_port([*public, *_own(site)])


def allowed_origins(site: Site) -> list[str]:
    public = [parse_url(site.base_url).origin] if site.base_url else []
    return [*public, *(f"http://{host}" for host in _on_any_port(_own(site)))]


def _own(site: Site) -> list[str]:
    return [host for host in (*_LOOPBACK, *site.bound_to) if host not in _EVERY_ADDRESS]


def _on_any_port(hosts: list[str]) -> list[str]:
    written = (f"[{host}]" if ":" in host else host for host in hosts)
    return [host + port for host in written for port in ("", ":*")]
