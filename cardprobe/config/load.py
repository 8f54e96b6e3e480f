"""Settings by name, from the command line, the environment and the project, in that order."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import platformdirs

from cardprobe.config import values
from cardprobe.config.model import GITHUB_URL, Config
from cardprobe.errors import InputError
from cardprobe.terminal import warn
from cardprobe.text import user_path

PREFIX = "CARDPROBE_"

PARSERS: dict[str, Callable[[str], Any]] = {
    "DOWNLOAD_TIMEOUT": values.deadline,
    "DOWNLOAD_MAXSIZE": values.positive,
    "DNS_TIMEOUT": values.deadline,
    "CONCURRENT_REQUESTS": values.positive,
    "ROBOTSTXT_OBEY": values.switch,
    "CARDPROBE_DB": user_path,
    "CARDPROBE_CONTACT": values.contact,
    "CARDPROBE_CONTROL_URL": values.url,
    "CARDPROBE_OFFLINE_SECONDS": values.seconds,
    "CARDPROBE_PROXY": values.proxy,
    "CARDPROBE_RETRY_SECONDS": values.seconds,
    "CARDPROBE_HOST_DELAY": values.seconds,
    "CARDPROBE_OPTOUT_FILE": values.existing_file,
    "CARDPROBE_ALLOW_PRIVATE": values.switch,
    "CARDPROBE_CA_FILE": values.trust_store,
    "CARDPROBE_DNS_SERVERS": values.name_servers,
    "CARDPROBE_CONNECT_TO": values.address_and_port,
    "CARDPROBE_WEBHOOK_URL": values.url,
    "CARDPROBE_BRANDS_FILE": values.existing_file,
    "CARDPROBE_CDX_URL": values.url,
    "CARDPROBE_CDX_DELAY": values.seconds,
    "CARDPROBE_CDX_TIMEOUT": values.deadline,
    "CARDPROBE_ARCHIVE_CUTOFF": values.day,
    "CARDPROBE_REGISTRY_URL": values.base_url,
    "CARDPROBE_GITHUB_URL": values.base_url,
    "CARDPROBE_GITHUB_TOKEN": values.token,
    "CARDPROBE_OSV_URL": values.base_url,
    "CARDPROBE_NPM_URL": values.base_url,
    "CARDPROBE_PYPI_URL": values.base_url,
}
_BY_VARIABLE = {PREFIX + name.removeprefix(PREFIX): name for name in PARSERS}

# Scrapy's settings that do their usual job here and can't touch a measurement.
_HARMLESS: dict[str, Callable[[str], Any]] = {
    r"CLOSESPIDER_TIMEOUT\w*": values.seconds,
    r"CLOSESPIDER_\w+|FEED_EXPORT_(INDENT|BATCH_ITEM_COUNT)": values.whole,
    r"(LOG|FEED_EXPORT)_ENCODING": values.encoding,
    r"(LOG|FEED|AWS|GCS)_\w+|FEEDS|STATS_DUMP": str,
}
_USE_INSTEAD = {
    "USER_AGENT": "CARDPROBE_CONTACT",
    "DOWNLOAD_DELAY": "CARDPROBE_HOST_DELAY",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "CARDPROBE_HOST_DELAY",
    "AUTOTHROTTLE_ENABLED": "CARDPROBE_HOST_DELAY",
    "HTTPPROXY_ENABLED": "CARDPROBE_PROXY",
    "DOWNLOAD_VERIFY_CERTIFICATES": "CARDPROBE_CA_FILE",
    "JOBDIR": "-a run=DIR, which always resumes",
}
_MAY_HOLD_A_SECRET = (
    *("CARDPROBE_PROXY", "CARDPROBE_WEBHOOK_URL", "CARDPROBE_GITHUB_TOKEN"),
    *(name for name, parser in PARSERS.items() if parser is values.base_url),
)
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")


def load_config(
    given: Mapping[str, Any], environ: Mapping[str, str], project: Mapping[str, Any] | None = None
) -> Config:
    chosen = {name: value for name, value in (project or {}).items() if name in PARSERS}
    chosen |= {name: environ[key] for key, name in _BY_VARIABLE.items() if environ.get(key)}
    for name, value in given.items():
        if name in PARSERS or name in _BY_VARIABLE:
            chosen[_BY_VARIABLE.get(name, name)] = value
        else:
            _check_harmless(name, value)
    texts = {name: _as_text(value) for name, value in chosen.items()}
    texts["CARDPROBE_DB"] = texts.get("CARDPROBE_DB") or _default_ledger()
    config = Config(
        **{
            name.removeprefix(PREFIX).lower(): parse_value(name, t, PARSERS[name])
            for name, t in texts.items()
            if t
        }
    )
    # GITHUB_TOKEN was not set with cardprobe in mind, so it goes to GitHub itself or nowhere.
    ambient = environ.get("GITHUB_TOKEN", "").strip()
    unset = "CARDPROBE_GITHUB_TOKEN" not in texts
    if unset and config.github_url == GITHUB_URL and values.is_token(ambient):
        return replace(config, github_token=ambient)
    return config


def load_and_warn(
    given: Mapping[str, Any], environ: Mapping[str, str], project: Mapping[str, Any] | None = None
) -> Config:
    config = load_config(given, environ, project)
    for notice in ignored_environment(config, environ):
        warn(notice)
    return config


def ignored_environment(config: Config, environ: Mapping[str, str]) -> Iterator[str]:
    """Notices about variables that look as if they would apply, and don't."""
    for key, value in environ.items():
        if key.startswith(PREFIX) and key not in _BY_VARIABLE:
            yield f"{key} is not a setting and is ignored{_suggestion(key)}"
        elif key.lower() in _PROXY_VARIABLES and value and not config.proxy:
            yield f"{key} names a proxy that is not used; set CARDPROBE_PROXY to use one"


def _default_ledger() -> str:
    return str(platformdirs.user_data_path("cardprobe", appauthor=False) / "ledger.sqlite")


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(value)
    return "" if value is None else str(value).strip()


def _check_harmless(name: str, value: Any) -> None:
    parser = next((p for names, p in _HARMLESS.items() if re.fullmatch(names, name)), None)
    if parser is None:
        raise InputError(_refusal(name))
    parse_value(name, str(value), parser)


def parse_value(name: str, text: str, parser: Callable[[str], Any]) -> Any:
    try:
        return parser(text)
    except ValueError as expected:
        shown = "" if name in _MAY_HOLD_A_SECRET else f", not {text!r}"
        raise InputError(f"{name} must be {expected}{shown}") from None


def _refusal(name: str) -> str:
    hint = f"; use {_USE_INSTEAD[name]}" if name in _USE_INSTEAD else _suggestion(name)
    if name.startswith(PREFIX):
        return f"{name} is not a setting{hint}"
    return f"{name} is refused: here it would do nothing, or spoil the measurement{hint}"


def _suggestion(name: str) -> str:
    by_stem = {known.removeprefix(PREFIX): known for known in PARSERS}
    near = difflib.get_close_matches(name.upper().removeprefix(PREFIX), by_stem, 1, 0.8)
    return f"; did you mean {by_stem[near[0]]}?" if near else ""
