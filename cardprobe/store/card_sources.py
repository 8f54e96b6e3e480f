"""Where a run's cards can come from: saved files, another run, or a scan."""

from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cardprobe.cards.scan import saved_card
from cardprobe.cards.validity import is_classic_valid
from cardprobe.errors import InputError
from cardprobe.store.frames import SAMPLE_A, CardSource, Frame
from cardprobe.store.journal import Journal
from cardprobe.store.run import SCANNED, SEAL, Run
from cardprobe.store.saved_cards import read_saved_cards
from cardprobe.store.scan import ScanLog
from cardprobe.terminal import Problems
from cardprobe.text import user_path

_CARD_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_ONLY_VALID = "only the cards that pass the classic validity check"


def holds_cards(path: Path) -> bool:
    """By its name. Anything else is a list."""
    return path.is_dir() or not _CARD_SUFFIXES.isdisjoint(map(str.lower, path.suffixes[-2:]))


def open_cards_argument(
    given: str | Path | None, own: Path | None = None, *, valid_only: bool = False
) -> CardSource | None:
    """None if no path is given. That will do only if the run folder `own` may have cards."""
    if given is not None:
        return open_cards(given, valid_only=valid_only)
    if own and not (Run.exists(own) or (own / SAMPLE_A).is_dir()):
        raise _no_cards(own)
    return None


def adopt_main_frame(
    run: Run, source: CardSource | None, *, valid_only: bool | None = None
) -> Frame:
    """With no source, the run's own cards. Those taken in before stand, unless a choice is made."""
    frame, scan = Frame(run.journal, SAMPLE_A), ScanLog(run.journal)
    if source is None and (frame.description is None or valid_only is not None):
        if scan.description:
            source = _of_scan(scan, run.path, bool(valid_only))
        elif (run.path / SAMPLE_A).is_dir():
            source = _of_files(run.path / SAMPLE_A, bool(valid_only))
    if source:
        frame.adopt(source, run)
    elif frame.description is None:
        raise _no_cards(run.path)
    return frame


def open_cards(given: str | Path, *, valid_only: bool = False) -> CardSource:
    """Raises InputError at once if there are none."""
    path = user_path(given)
    if Run.exists(path):
        return _of_run(path, valid_only)
    if (path / SCANNED).is_file():
        return _of_files(path / SCANNED, valid_only)
    source = _of_files(path / SAMPLE_A if (path / SEAL).is_file() else path, valid_only)
    if path.name != SAMPLE_A or not Run.exists(path.parent):
        return source
    # A run's own copies lack the URLs that its journal has.
    try:
        known = {card.domain: card for card in _of_run(path.parent, valid_only=False).cards}
    except InputError:
        return source
    cards = (k if (k := known.get(c.domain)) and k.body == c.body else c for c in source.cards)
    return replace(source, cards=cards)


def _of_files(path: Path, valid_only: bool) -> CardSource:
    problems = Problems()
    cards = read_saved_cards(path, problems)
    source = CardSource(
        path.resolve().name, "every saved card", chain([next(cards)], cards), problems
    )
    return _only_valid(source) if valid_only else source


def _of_run(path: Path, valid_only: bool) -> CardSource:
    with closing(Journal(path)) as journal:
        frame, scan = Frame(journal, SAMPLE_A), ScanLog(journal)
        described = frame.description
        if scan.description and (valid_only or described is None):
            source = _of_scan(scan, path, valid_only)
        elif described:
            name, chosen, scanned = path.resolve().name, described["chosen"], described["scan"]
            source = CardSource(name, chosen, frame.cards(), Problems(), scanned)
            source = _only_valid(source) if valid_only else source
        else:
            raise InputError(f"the run folder {path} holds no cards")
        return replace(source, cards=iter(list(source.cards)))


def _of_scan(scan: ScanLog, folder: Path, valid_only: bool) -> CardSource:
    if left := scan.left():
        raise InputError(f"the scan in {folder} has {left:,} domains to go; finish it first")
    cards = map(saved_card, scan.found())
    source = CardSource(
        SCANNED, "every card that the scan found", cards, Problems(), scan.description
    )
    return _only_valid(source) if valid_only else source


def _only_valid(source: CardSource) -> CardSource:
    cards = (c for c in source.cards if (is_classic_valid(c.body) if c.valid is None else c.valid))
    return replace(source, chosen=_ONLY_VALID, cards=cards)


def _no_cards(folder: Path) -> InputError:
    return InputError(f"{folder} holds no cards yet; give them with -a cards=PATH")
