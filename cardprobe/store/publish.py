"""Writes a run's results from its journal. verdict.json goes last, with the digests of the rest."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from cardprobe.analysis import live
from cardprobe.cards.scan import saved_card
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.rule import archive
from cardprobe.rule.reading import reading_rows
from cardprobe.rule.tally import Sample, standing_answers, tally
from cardprobe.rule.wording import SharedWording, shared_wording
from cardprobe.store.asks import AskLog
from cardprobe.store.captures import CaptureLog
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.frames import SAMPLE_A, SAMPLE_B, Frame, write_cards
from cardprobe.store.jsonfiles import json_bytes, write_json, write_lines
from cardprobe.store.reading_sheet import write_reading_sheet
from cardprobe.store.run import (
    CAPTURES,
    ENDPOINTS,
    FORMAT,
    READING,
    REPLIES,
    SCANNED,
    SEAL,
    VERDICT,
    WORDING,
    Run,
)
from cardprobe.store.scan import ScanLog
from cardprobe.terminal import warn


@dataclass(frozen=True)
class Published:
    verdict: Json
    wording: list[SharedWording]


def publish_verdict(run: Run) -> Published:
    journal, asks = run.journal, AskLog(run.journal)
    # The write lock keeps another spider in this folder from publishing at the same time.
    with journal.transaction():
        seal, conduct = journal.fact("seal"), asks.conduct()
        frame, frame_b = Frame(journal, SAMPLE_A), Frame(journal, SAMPLE_B)
        cards, cards_b = frame.urls(), frame_b.urls() if frame_b.description else None
        answers = standing_answers(map(json.loads, asks.lines()))
        digests = {
            SEAL: hashlib.sha256(json_bytes(seal)).hexdigest(),
            REPLIES: write_lines(run.path / REPLIES, asks.lines()),
        }
        wording = shared_wording(frame.cards())
        write_lines(run.path / WORDING, (json.dumps(asdict(shared)) for shared in wording))
        opted_out = frozenset(conduct.opted_out)
        rows = [
            *reading_rows("A", frame.cards(), Sample(cards, answers, opted_out), wording),
            *reading_rows("B", frame_b.cards(), Sample(cards_b or {}, answers, opted_out), ()),
        ]
        try:
            write_reading_sheet(run.path / READING, rows)
        except (InputError, PermissionError) as error:  # a spreadsheet may be holding it open
            warn(f"{READING} is left as it is: {error}")
        verdict = {
            "format": FORMAT,
            **tally(seal["rule"]["parameters"], cards, cards_b, answers, conduct),
            "archive": _write_captures(run, digests),
            "live": _write_endpoints(run, digests),
            "digests": digests,
        }
        write_json(run.path / VERDICT, verdict)
    return Published(verdict, wording)


def publish_captures(run: Run) -> Json:
    summary = _amend_verdict(run, "archive", _write_captures)
    assert summary is not None
    return summary


def publish_endpoints(run: Run) -> None:
    _amend_verdict(run, "live", _write_endpoints)


def publish_scan(run: Run) -> list[bool]:
    """Gives, for each domain with a card, whether it is valid."""
    scan = ScanLog(run.journal)
    write_cards(run.path / SAMPLE_A, map(saved_card, scan.found()))
    write_lines(run.path / SCANNED, scan.lines())
    return [line["valid"] for line in scan.found()]


def _amend_verdict(run: Run, key: str, write: Callable[[Run, Json], Json | None]) -> Json | None:
    """Writes a file, and its summary into verdict.json if there is one. Nothing else changes."""
    with run.journal.transaction():
        verdict = _published_verdict(run)
        summary = write(run, verdict["digests"] if verdict else {})
        if verdict:
            write_json(run.path / VERDICT, verdict | {key: summary})
    return summary


def _published_verdict(run: Run) -> Json | None:
    try:
        verdict = json.loads((run.path / VERDICT).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return verdict if isinstance(verdict, dict) and "digests" in verdict else None


def _write_captures(run: Run, digests: Json) -> Json | None:
    cutoff = run.journal.fact("archive_cutoff")
    if cutoff is None:
        return None
    lines = list(CaptureLog(run.journal).lines())
    digests[CAPTURES] = write_lines(run.path / CAPTURES, map(json.dumps, lines))
    return archive.sum_up(lines, cutoff)


def _write_endpoints(run: Run, digests: Json) -> Json | None:
    log = EndpointLog(run.journal)
    if not log.is_planned:
        return None
    digest = write_lines(run.path / ENDPOINTS, map(json.dumps, log.lines()))
    if not run.journal.fact("endpoints are the frame's"):
        return None
    digests[ENDPOINTS] = digest
    return live.sum_up(Frame(run.journal, SAMPLE_A).digests(), log.lines())
