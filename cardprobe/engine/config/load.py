"""Builds a Config. The command line beats the environment, which beats the project's settings."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import platformdirs

from cardprobe.core.errors import InputError
from cardprobe.engine.config import values
from cardprobe.engine.config.model import GITHUB_URL, Config

PREFIX = "CARDPROBE_"

# These keep the names that Scrapy gives them. Only their environment variables have the prefix.
_SCRAPY_NAMES = "DOWNLOAD_TIMEOUT|DOWNLOAD_MAXSIZE|DNS_TIMEOUT|CONCURRENT_REQUESTS|ROBOTSTXT_OBEY"

PARSERS: dict[str, Callable[[str], Any]] = {
    ("" if re.fullmatch(_SCRAPY_NAMES, name.upper()) else PREFIX) + name.upper(): parser
    for name, annotation in Config.__annotations__.items()
    for parser in getattr(annotation, "__metadata__", ())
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
    *("CARDPROBE_PROXY", "CARDPROBE_WEBHOOK_URL", "CARDPROBE_GITHUB_TOKEN", "CARDPROBE_NOTIFY"),
    *(name for name, parser in PARSERS.items() if parser is values.base_url),
)
_LISTS = ("CARDPROBE_NOTIFY", "CARDPROBE_MAINTENANCE")  # their items may hold commas
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")


def load_config(
    given: Mapping[str, Any], environ: Mapping[str, str], project: Mapping[str, Any] | None = None
) -> Config:
    """`given` holds the command line's settings. Raises InputError for a bad name or value."""
    chosen = {name: value for name, value in (project or {}).items() if name in PARSERS}
    chosen |= {name: environ[key] for key, name in _BY_VARIABLE.items() if environ.get(key)}
    for name, value in given.items():
        if name in PARSERS or name in _BY_VARIABLE:
            chosen[_BY_VARIABLE.get(name, name)] = value
        elif parser := next((p for key, p in _HARMLESS.items() if re.fullmatch(key, name)), None):
            parse_value(name, str(value), parser)
        else:
            raise InputError(_refusal(name))
    texts = {name: _as_text(name, value) for name, value in chosen.items()}
    ledger = platformdirs.user_data_path("cardprobe", appauthor=False) / "ledger.sqlite"
    texts["CARDPROBE_DB"] = texts.get("CARDPROBE_DB") or str(ledger)
    parsed = {name: parse_value(name, text, PARSERS[name]) for name, text in texts.items() if text}
    config = Config(**{name.removeprefix(PREFIX).lower(): value for name, value in parsed.items()})
    # GITHUB_TOKEN was not set with cardprobe in mind, so it goes to GitHub itself or nowhere.
    ambient = environ.get("GITHUB_TOKEN", "").strip()
    unset = "CARDPROBE_GITHUB_TOKEN" not in texts
    if unset and config.github_url == GITHUB_URL and values.is_token(ambient):
        return replace(config, github_token=ambient)
    return config


def ignored_environment(config: Config, environ: Mapping[str, str]) -> Iterator[str]:
    """Notices about variables that look as if they would apply, and don't."""
    for key, value in environ.items():
        if key.startswith(PREFIX) and key not in _BY_VARIABLE:
            yield f"{key} is not a setting and is ignored{_suggestion(key)}"
        elif key.lower() in _PROXY_VARIABLES and value and not config.proxy:
            yield f"{key} names a proxy that is not used; set CARDPROBE_PROXY to use one"


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return ("\n" if name in _LISTS else ",").join(value)
    return "" if value is None else str(value).strip()


def parse_value(name: str, text: str, parser: Callable[[str], Any]) -> Any:
    """Parses a setting or a spider argument. Raises an InputError that names it."""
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
