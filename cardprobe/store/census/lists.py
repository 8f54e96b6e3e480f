"""The lists that the operator names for citations."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cardprobe.census.facts import Need
from cardprobe.census.sources.asking import MIB, Unknown
from cardprobe.census.sources.citations import MAX_BYTES, cited_in
from cardprobe.errors import InputError
from cardprobe.store.textfile import read_text, refusal
from cardprobe.text import printable, user_path
from cardprobe.urls import target_of


@dataclass(frozen=True, slots=True)
class CitingList:
    source: str
    """It is published, so it holds no folder, credentials or query."""
    url: str | None = None
    cited: frozenset[Need] = frozenset()
    """Of a file."""


def open_lists(typed: Iterable[str]) -> list[CitingList]:
    """Files are read at once. Raises InputError."""
    lists: dict[str, CitingList] = {}
    for one in map(_open, typed):
        if lists.setdefault(one.source, one) != one:
            raise InputError(f"two lists would both be known as {one.source}; rename one")
    return list(lists.values())


def cited_in_download(body: bytes) -> frozenset[Need]:
    with tempfile.TemporaryDirectory(prefix="cardprobe-") as folder:
        (path := Path(folder, "list")).write_bytes(body)
        try:
            return _cited_in_file(path)
        except InputError as error:
            raise Unknown(str(error).removeprefix(f"{path}: ")) from None


def _open(typed: str) -> CitingList:
    if "://" not in typed:
        path = user_path(typed)
        return CitingList(printable(path.name), cited=_cited_in_file(path))
    if (target := target_of(typed)) is None:
        raise InputError("--cite takes a file, or an http or https URL")
    return CitingList(target.url.partition("?")[0], target.url)


def _cited_in_file(path: Path) -> frozenset[Need]:
    chunks, size = [], 0
    for chunk in read_text(path):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_BYTES:
            raise refusal(path, f"larger than {MAX_BYTES // MIB} MiB")
    return frozenset(cited_in("".join(chunks)))
