from importlib.util import find_spec
from typing import Annotated

import typer

from cardprobe.core.errors import InputError
from cardprobe.engine.config import values
from cardprobe.engine.config.load import parse_value
from cardprobe.engine.options import DbOption, SettingsOption, configure, given_settings
from cardprobe.engine.terminal import warn

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
_EXTRA = ("fastapi", "uvicorn", "prometheus_client", "mcp")


def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = LOOPBACK,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = DEFAULT_PORT,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The public address. Default: CARDPROBE_BASE_URL."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="Judge by this policy, and offer what passes it as a registry at /v0.1/servers.",
        ),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="If there is no ledger yet, answer 503 until there is.")
    ] = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Publish the ledger: the status directory and the census, as pages, an API and MCP tools."""
    from cardprobe.census.store.preflight_files import read_policy
    from cardprobe.engine.storage.ledger import read_ledger
    from cardprobe.monitor.notice import contact_warning

    require_extra()
    config = configure(given_settings(settings, db))
    public = config.base_url
    if base_url is not None:
        public = parse_value("--base-url", base_url, values.public_address)
    chosen = None if policy is None else read_policy(policy)

    from cardprobe.serve.server import is_made, listen, run
    from cardprobe.serve.site import Site

    assert config.db
    waiting = wait and not is_made(config.db)
    if not waiting:
        if config.db.is_file() and not config.db.stat().st_size:  # SQLite would make it one
            raise InputError(f"{config.db} is not a cardprobe ledger: it is empty")
        read_ledger(config.db).close()

    with listen(host, port) as listener:
        bound_to = listener.getsockname()[0], host
        site = Site(config, public, bound_to=bound_to, policy=chosen, waiting=waiting)
        if warning := contact_warning(config, public):
            warn(warning)
        run(site, listener)


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError('serving needs the extra `serve`: in the clone, pip install ".[serve]"')
