"""Strangers' values, made fit to store."""

import re
from datetime import datetime
from typing import Any

from cardprobe.text import printable, timestamp

MAX_URL = 4096

_CREDENTIALS = re.compile(r"^([a-z][a-z0-9+.-]*://)[^/?#\\{]*@", re.IGNORECASE)


def text_of(value: Any, limit: int = 1000) -> str | None:
    return (printable(value, limit).strip() or None) if isinstance(value, str) else None


def url_of(value: Any) -> str | None:
    """None for one that would have to be cut or cleaned, since it might then lead elsewhere."""
    url = value.strip() if isinstance(value, str) else ""
    return _CREDENTIALS.sub(r"\1", url) if 0 < len(url) <= MAX_URL and url.isprintable() else None


def time_of(value: Any) -> str | None:
    """In the ledger's own form, so that times compare as text."""
    try:
        moment = datetime.fromisoformat(value)
        return timestamp(moment.timestamp()) if moment.tzinfo else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None
