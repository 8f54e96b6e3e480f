"""The cards of a run: taken in once, and the same ever after."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.rule.card import MAX_CARD_BYTES, CardUrls, SavedCard, card_urls
from cardprobe.store.database import as_key, from_key
from cardprobe.store.journal import JOURNAL_FILE, Journal
from cardprobe.store.run import SEAL, Run
from cardprobe.store.saved_cards import read_saved_cards
from cardprobe.terminal import Problems
from cardprobe.text import user_path

# Each is the name of a spider argument, of a folder in the run, and of a key in the seal.
SAMPLE_A = "cards"
SAMPLE_B = "cards_b"


@dataclass(frozen=True)
class CardSource:
    name: str
    chosen: str
    """How the cards were chosen, for the seal."""
    cards: Iterator[SavedCard]
    problems: Problems


def open_cards_argument(given: str | Path | None, own: Path | None = None) -> CardSource | None:
    """None if no path is given. That will do only if the run folder `own` may have cards."""
    if given is not None:
        return open_cards(user_path(given))
    if own and not (Run.exists(own) or (own / SAMPLE_A).is_dir()):
        raise _no_cards(own)
    return None


def open_cards(path: Path) -> CardSource:
    """Saved cards, or those of a run folder. Raises InputError at once if there are none."""
    problems, chosen = Problems(), "every saved card"
    if (path / JOURNAL_FILE).is_file():
        with closing(Journal(path)) as journal:
            frame = Frame(journal, SAMPLE_A)
            if frame.description is None:
                raise InputError(f"the run folder {path} holds no cards")
            chosen, cards = frame.description["chosen"], iter(list(frame.cards()))
    elif (path / "cards.jsonl").is_file():
        cards = read_saved_cards(path / "cards.jsonl", problems)
    else:
        cards = read_saved_cards(path / SAMPLE_A if (path / SEAL).is_file() else path, problems)
    return CardSource(path.resolve().name, chosen, chain([next(cards)], cards), problems)


class Frame:
    def __init__(self, journal: Journal, sample: str) -> None:
        self._journal, self.sample = journal, sample

    @property
    def description(self) -> Json | None:
        """None until cards have been taken in."""
        described: Json | None = self._journal.fact(f"frame of {self.sample}")
        return described

    def adopt(self, source: CardSource, run: Run, leave_out: Iterable[str] = ()) -> None:
        """Take these cards in, or check that they are the ones taken before."""
        left_out = set(leave_out)
        known, marks = self.description, []
        for card in source.cards:
            if card.domain in left_out:
                continue
            marks.append(json.dumps([card.domain, card.sha256, card.url, card.final_url]))
            if known is None:
                _refuse_to_overwrite(run.path / self.sample / f"{card.domain}.json", card)
                self._insert(card)
        digest = hashlib.sha256("\n".join(sorted(marks)).encode()).hexdigest()
        if known is None:
            description = {
                "source": source.name,
                "chosen": source.chosen,
                "cards": len(marks),
                "passed_over": source.problems.count,
                "digest": digest,
            }
            self._journal.set_fact(f"frame of {self.sample}", description)
        elif known["digest"] != digest:
            raise InputError(
                f"{run.path} was started with other {self.sample} ({known['cards']:,} from "
                f"{known['source']}); choose another run folder for these"
            )

    def cards(self) -> Iterator[SavedCard]:
        # In pages, since the caller may write to the journal between cards.
        after = ""
        while rows := self._journal.db.execute(
            "SELECT domain, body, url, final_url FROM cards"
            " WHERE sample = ? AND domain > ? ORDER BY domain LIMIT 200",
            (self.sample, after),
        ).fetchall():
            for domain, body, *urls in rows:
                yield SavedCard(domain, body, *(url and from_key(url) for url in urls))
            after = rows[-1][0]

    def digests(self) -> dict[str, str]:
        query = "SELECT domain, sha256 FROM cards WHERE sample = ? ORDER BY domain"
        return dict(self._journal.db.execute(query, (self.sample,)))

    def urls(self) -> dict[str, CardUrls]:
        return {card.domain: card_urls(card.body) for card in self.cards()}

    def copy_into(self, run: Run) -> None:
        folder = run.path / self.sample
        folder.mkdir(exist_ok=True)
        for card in self.cards():
            if read_card_file(path := folder / f"{card.domain}.json") != card.body:
                path.write_bytes(card.body)

    def _insert(self, card: SavedCard) -> None:
        urls = (url and as_key(url) for url in (card.url, card.final_url))
        self._journal.db.execute(
            "INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?)",
            (self.sample, card.domain, *urls, card.sha256, card.body),
        )


def adopt_main_frame(run: Run, source: CardSource | None) -> Frame:
    """With no source, the run's own cards."""
    frame = Frame(run.journal, SAMPLE_A)
    if source is None and frame.description is None and (run.path / SAMPLE_A).is_dir():
        source = open_cards(run.path / SAMPLE_A)
    if source:
        frame.adopt(source, run)
    elif frame.description is None:
        raise _no_cards(run.path)
    return frame


def read_card_file(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(MAX_CARD_BYTES + 1)
    except FileNotFoundError:
        return None


def _refuse_to_overwrite(path: Path, card: SavedCard) -> None:
    if read_card_file(path) not in (None, card.body):
        raise InputError(f"{path} holds another card and would be lost; choose another run folder")


def _no_cards(folder: Path) -> InputError:
    return InputError(f"{folder} holds no cards yet; give them with -a cards=PATH")
