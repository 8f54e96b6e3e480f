"""Text files as people save them: any usual encoding or line ending, packed or not.

A file is read once, from the start and a chunk at a time, so a pipe will do and size is no matter.
"""

import codecs
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from cardprobe.errors import InputError
from cardprobe.text import count, printable

CHUNK_BYTES = 64 * 1024

_SPREADSHEET = "a spreadsheet or document, not text; save it as CSV"
_OTHER_ARCHIVE = "packed in a format other than zip or gzip; unpack it first"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": _SPREADSHEET,
    b"{\\rtf": "rich text; save it as plain text",
    b"%PDF-": "a PDF, not text",
    b"BZh9": _OTHER_ARCHIVE,
    b"\xfd7zXZ": _OTHER_ARCHIVE,
    b"\x28\xb5\x2f\xfd": _OTHER_ARCHIVE,
    b"7z\xbc\xaf": _OTHER_ARCHIVE,
}
_OFFICE_MEMBERS = frozenset({"[Content_Types].xml", "mimetype", "Index/Document.iwa"})
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_LINE = re.compile(r"[^\r\n]+")
# Python's codec refuses five bytes that Windows itself maps as Latin-1 does.
_WINDOWS_1252 = {b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(0x80, 0xA0)}


@dataclass(frozen=True)
class Problem:
    """A part of the input that was passed over."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return printable(f"{place}: {self.message}")


Report = Callable[[Problem], None]


class Complaints:
    """Reports the problems of one input, and keeps the first to explain an empty result."""

    def __init__(self, path: Path, report: Report) -> None:
        self._path = path
        self._report = report
        self._first: Problem | None = None

    def add(self, line: int | None, message: str, file: Path | None = None) -> None:
        problem = Problem(str(file or self._path), line, message)
        self._first = self._first or problem
        self._report(problem)

    def nothing_usable(self, message: str) -> InputError:
        return refusal(self._path, f"{message} ({self._first})" if self._first else message)


def refusal(path: Path, cause: str | OSError) -> InputError:
    if isinstance(cause, IsADirectoryError):
        cause = "a folder, where a file is needed"
    elif isinstance(cause, OSError):
        cause = (cause.strerror or str(cause)).lower()
    return InputError(printable(f"{path}: {cause}"))


def read_text(path: Path) -> Iterator[str]:
    """The file's text in chunks, with its own line endings. Raises InputError."""
    try:
        with ExitStack() as stack:
            yield from _decode(path, _unpack(path, stack))
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        raise refusal(path, "the archive is damaged or cut short") from None
    except OSError as error:
        raise refusal(path, error) from None


def numbered_lines(
    chunks: Iterable[str], max_bytes: int, complaints: Complaints
) -> Iterator[tuple[int, str]]:
    """Lines without their endings. One over the limit is reported, and never held whole."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
    surely_short = max_bytes // 4
    number = 0
    unfinished: list[str] = []
    held = 0
    for chunk in chain(chunks, ["\n"]):
        *lines, rest = newlines.decode(chunk).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, held = [], 0
        if held <= max_bytes:
            unfinished.append(rest)
            held += len(rest)
        for line in lines:
            number += 1
            if len(line) > surely_short and len(line.encode()) > max_bytes:
                complaints.add(number, f"the line is longer than {limit}")
            else:
                yield number, line


def _unpack(path: Path, stack: ExitStack) -> IO[bytes] | gzip.GzipFile:
    file = stack.enter_context(path.open("rb"))
    magic = file.peek(4)
    if magic.startswith(b"\x1f\x8b"):
        return stack.enter_context(gzip.GzipFile(fileobj=file))
    if not magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return file
    seekable: IO[bytes] = file
    if not file.seekable():  # a zip's index is at its end
        seekable = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, seekable)
    try:
        archive = stack.enter_context(zipfile.ZipFile(seekable))
        return stack.enter_context(archive.open(_only_member(path, archive)))
    except (RuntimeError, ValueError):
        raise refusal(path, "the zip is encrypted or unusually packed; unpack it first") from None


def _only_member(path: Path, archive: zipfile.ZipFile) -> str:
    if _OFFICE_MEMBERS.intersection(archive.namelist()):
        raise refusal(path, _SPREADSHEET)
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/")
        and not name.startswith("__MACOSX/")
        and not PurePosixPath(name).name.startswith(".")
    ]
    if len(names) != 1:
        raise refusal(path, f"the zip holds {count(len(names), 'file')}, not one; unpack it first")
    return names[0]


def _decode(path: Path, stream: IO[bytes] | gzip.GzipFile) -> Iterator[str]:
    data = stream.read(CHUNK_BYTES)
    for magic, cause in _NOT_TEXT.items():
        if data.startswith(magic):
            raise refusal(path, cause)
    encoding = _encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    text = decoder.decode(data.removeprefix(codecs.BOM_UTF8))
    # A stray control code spoils only its line. A tenth of random bytes are control codes.
    if len(_CONTROL.findall(text)) > max(3, len(text) // 20):
        raise refusal(path, "a binary file, not text")
    yield _with_windows_lines(text)
    while data:
        data = stream.read(CHUNK_BYTES)
        yield _with_windows_lines(decoder.decode(data, final=not data))


def _encoding_of(head: bytes) -> str:
    for bom, encoding in _BOMS.items():
        if head.startswith(bom):
            return encoding
    # In UTF-16, every other byte of ASCII text is zero.
    head = head[:1024]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) // 8, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _with_windows_lines(text: str) -> str:
    """Reads each line that was not UTF-8 as Windows-1252. A file edited twice may hold both."""
    if text.isascii() or not _UNDECODED_BYTE.search(text):
        return text
    return _LINE.sub(_as_windows_1252, text)


def _as_windows_1252(line: re.Match[str]) -> str:
    if not _UNDECODED_BYTE.search(line[0]):
        return line[0]
    return line[0].encode(errors="surrogateescape").decode("latin-1").translate(_WINDOWS_1252)
