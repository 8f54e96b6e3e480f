"""Reads a run's published files for a report. The journal is never opened.

Lines are cut down as they are read, so memory follows the number of cards and not the size of
the replies or of the scan. A line that can't be read is left out, and the report says so.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import date
from pathlib import Path
from typing import TypeVar

from cardprobe.analysis.live import live_result
from cardprobe.analysis.study import (
    Capture,
    Excerpt,
    LiveStep,
    Probe,
    Scan,
    SealedAsk,
    StudiedCard,
    Study,
)
from cardprobe.errors import InputError
from cardprobe.jsontext import Json, dig, parse_json
from cardprobe.protocol.states import REASONS
from cardprobe.rule.card import CardUrls, UnreadableCard, card_object, card_urls
from cardprobe.rule.reply import Class
from cardprobe.rule.tally import Answer
from cardprobe.rule.wording import SharedWording
from cardprobe.store.frames import SAMPLE_A, SAMPLE_B, read_card_file
from cardprobe.store.reading_sheet import read_notes
from cardprobe.store.run import (
    CAPTURES,
    ENDPOINTS,
    READING,
    REPLIES,
    SCANNED,
    SEAL,
    VERDICT,
    WORDING,
)
from cardprobe.store.verify import WRONG_SHAPE, Difference, Unfinished, verify
from cardprobe.text import count, printable
from cardprobe.wire import body_of

T = TypeVar("T")


_KEPT_HEADERS = ("content-type", "www-authenticate", "location", "retry-after")
_KEPT_BYTES = 320
_KEPT_CHARACTERS = 200


def read_study(folder: Path) -> Study:
    """Raises InputError if there is no verdict, and one of WRONG_SHAPE if it is damaged."""
    try:
        return _read_study(folder)
    except Unfinished as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"can't read {error.filename}: {error.strerror}") from None


def _read_study(folder: Path) -> Study:
    digest = difference = None
    try:
        digest = verify(folder).digest
    except Difference as error:
        difference = str(error)
    seal, verdict = (parse_json((folder / name).read_text("utf-8")) for name in (SEAL, VERDICT))
    files = _Files(folder)
    cards = _cards(folder / SAMPLE_A, seal[SAMPLE_A])
    asks = defaultdict(list)
    for url, ask in files.lines(REPLIES, _ask):
        asks[url].append(ask)
    probes = {probe.url: probe for probe in files.lines(ENDPOINTS, _probe)}
    return Study(
        seal,
        verdict,
        cards,
        dict(asks),
        cards_b=_cards(folder / SAMPLE_B, seal[SAMPLE_B] or ()),
        # A probe of a list of URLs names no domain, and is no reading of the cards.
        probes=probes if any(probe.domains for probe in probes.values()) else None,
        captures=dict(files.lines(CAPTURES, _capture)) or None,
        scan=_scan(files, cards),
        wording=list(files.lines(WORDING, _wording)),
        notes=files.notes(),
        digest=digest,
        difference=difference,
        problems=files.problems,
    )


class _Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.problems: list[str] = []

    def lines(self, name: str, read: Callable[[Json], T]) -> Iterator[T]:
        """Nothing if the file is missing."""
        if not (path := self._folder / name).exists():
            return
        bad = first_bad = 0
        with path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                try:
                    yield read(parse_json(raw.decode()))
                except WRONG_SHAPE:
                    bad, first_bad = bad + 1, first_bad or number
        if bad:
            lines = count(bad, "line")
            self.problems.append(f"{name}: {lines} could not be read, from line {first_bad}")

    def notes(self) -> dict[str, str]:
        try:
            return read_notes(self._folder / READING)
        except InputError as error:
            # The page is published, and the author's paths are not for its readers.
            self.problems.append(str(error).replace(str(self._folder / READING), READING))
            return {}


def _cards(folder: Path, domains: Collection[str]) -> dict[str, StudiedCard]:
    return {domain: _card(folder, domain) for domain in domains}


def _card(folder: Path, domain: str) -> StudiedCard:
    body = read_card_file(folder / f"{domain}.json") if Path(domain).name == domain else None
    if body is None:
        return StudiedCard(CardUrls(unreadable="missing from the run folder"))
    try:
        content = card_object(body)
    except UnreadableCard:
        content = {}
    return StudiedCard(card_urls(body), _text(content, "name"), _text(content, "description"))


def _text(card: Json, key: str) -> str:
    values = card.get(key), dig(card, "serverInfo", key)
    return printable(next((v for v in values if isinstance(v, str)), ""), _KEPT_CHARACTERS)


def _ask(line: Json) -> tuple[str, SealedAsk]:
    answer = Answer(Class(line["class"]), line["reason"], line["server_name"])
    return line["url"], SealedAsk(
        line["attempt"], line["final"], answer, line["at"], _excerpt(line)
    )


def _probe(line: Json) -> Probe:
    steps = (LiveStep(e["step"], e["method"], e["url"], _excerpt(e)) for e in line["exchanges"])
    return Probe(
        line["url"],
        tuple(line["domains"]),
        live_result(line),
        REASONS[line["reason"]],
        REASONS.get(dig(line, "target", "reason")),
        line["server_name"] or dig(line, "target", "server_name"),
        tuple(steps),
    )


def _excerpt(line: Json) -> Excerpt:
    headers, body = line["headers"], body_of(line)
    head = [f"{name}: {headers[name]}" for name in _KEPT_HEADERS if name in headers]
    parts = [printable(text, _KEPT_CHARACTERS) for text in [line["detail"], *head] if text]
    if body:
        start = body[:_KEPT_BYTES].decode(errors="replace").strip()
        parts += ["", *map(printable, start.splitlines())]
    if len(body) > _KEPT_BYTES:
        parts.append(f"… {count(len(body) - _KEPT_BYTES, 'more byte')}")
    text = "\n".join(parts).strip()
    return Excerpt(line["status"], line["failure"] or "", line["elapsed_ms"], text)


def _capture(line: Json) -> tuple[str, Capture]:
    first = line["first_capture"]
    day = date.fromisoformat(first[:10]).isoformat() if first else None
    return line["domain"], Capture(line["outcome"], day)


def _wording(line: Json) -> SharedWording:
    return SharedWording(text=line["text"], domains=tuple(line["domains"]), sites=line["sites"])


def _scan(files: _Files, sealed: Collection[str]) -> Scan | None:
    scan = Scan()
    for domain, found, line in files.lines(SCANNED, lambda x: (x["domain"], x["found"], x)):
        if found is None:
            scan.could_not_tell[line.get("reason") or "unknown"] += 1
        elif found:
            scan.found += 1
            scan.valid += bool(line.get("valid"))
        else:
            scan.absent += 1
        if domain in sealed and line.get("rank") is not None:
            scan.ranks[domain] = line["rank"]
    return scan if scan.domains else None
