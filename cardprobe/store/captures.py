"""The Archive's part of the journal."""

import json
from collections.abc import Iterator

from cardprobe.jsontext import Json
from cardprobe.rule.archive import Unknown, capture_line
from cardprobe.store.frames import SAMPLE_A, Frame
from cardprobe.store.journal import Journal


class CaptureLog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def known(self) -> dict[str, Json]:
        """What needs no second look. An unknown is asked again by the next run."""
        lines = (
            json.loads(line) for (line,) in self._journal.db.execute("SELECT line FROM captures")
        )
        return {line["domain"]: line for line in lines if line["reason"] is None}

    def record(self, outcome: Json) -> None:
        row = outcome["line"]["domain"], json.dumps(outcome["line"])
        self._journal.db.execute("REPLACE INTO captures VALUES (?, ?)", row)

    def lines(self) -> Iterator[Json]:
        """One for every domain of the frame, asked yet or not."""
        recorded = dict(self._journal.db.execute("SELECT domain, line FROM captures"))
        for card in Frame(self._journal, SAMPLE_A).cards():
            line = recorded.get(card.domain)
            yield json.loads(line) if line else capture_line(card, unknown=Unknown.NOT_ASKED)
