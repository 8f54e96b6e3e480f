"""One reading of a directory: its whole log, beside everything that its other routes serve.

The directory may grow meanwhile. So what is served is read between two checkpoints: all of the
first must be served, and all that is served must be in the second.
"""

import heapq
import math
import random
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from cardprobe.audit import judging
from cardprobe.audit.checkpoints import Broken, checkpoint_in, fork_from, require_growth
from cardprobe.audit.entries import Entry, Opening, PartOpening
from cardprobe.audit.findings import Erased, Findings, Problem, ProblemKind
from cardprobe.audit.judging import Leaf
from cardprobe.audit.notes import Checkpoint, Verifier
from cardprobe.audit.replies import PAGE, CouldNotTell, Directory, Feed, NotFound
from cardprobe.core.conversation import Conversation
from cardprobe.core.jsontext import Json
from cardprobe.engine.storage.log_format import (
    correction_fields,
    correction_name,
    fields_of,
    is_field,
)
from cardprobe.engine.storage.log_tree import MemoryTree

MAX_ENTRIES = 10_000_000
MAX_ENDPOINTS = 1_000_000
MAX_PROBLEMS = 1000
SAMPLE = 100
_IN_ATOM = 100
_PER_PAGE = 200
_EXCHANGES = "exchanges"


class _Flooded(Exception):
    """There are too many unlogged records to go on reading them."""


class _Record(NamedTuple):
    entry: int
    type: str
    name: str


class _Served(NamedTuple):
    entry: int
    seq: int
    endpoint: str
    exchanges: list[PartOpening]


@dataclass
class _History:
    """What is known of one endpoint. The numbers are indexes in the log."""

    absent: list[_Record] = field(default_factory=list)
    erasures: dict[int, Counter[str]] = field(default_factory=dict)
    """What each erased, by type."""
    unerased: Counter[str] = field(default_factory=Counter)
    first_served: float = math.inf
    last_served: int = -1
    corrections: dict[str, tuple[int, Leaf, Opening]] = field(default_factory=dict)
    in_api: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    """If it is sampled: by `seq`, each event's entry and its fingerprint in the API."""


class Reading:
    def __init__(
        self,
        directory: Directory,
        found: Findings,
        key: Verifier,
        *,
        full: bool,
        allow_revised: bool,
    ) -> None:
        self._allow_revised = allow_revised
        self._directory, self._found, self._key, self._full = directory, found, key, full
        self.tree = MemoryTree()
        self._lines = Feed(directory, "/events.jsonl")
        self._api = Feed(directory, "/api/v1/events")
        self._histories: defaultdict[str, _History] = defaultdict(_History)
        self._sampled: set[str] = set()
        self._served: list[_Served] = []
        self._newest: list[tuple[str, int, int, tuple[str, str, str] | None]] = []
        self._atom_unknown: set[tuple[str, str, str]] = set()
        self._unlogged = self._last_seq = self._first_size = 0
        self._unreadable: int | None = None
        self.latest: Checkpoint | None = None
        """The newest checkpoint that was found to extend the trusted one."""

    def run(self, first: Checkpoint, trusted: Checkpoint | None) -> Conversation[None]:
        """Fills in the findings. Raises Broken or CouldNotTell."""
        self._first_size, self.latest = first.size, trusted
        require_growth(trusted, first)
        try:
            self._sampled = yield from self._choose_endpoints()
            self._sampled |= yield from self._choose_endpoints(status="retired")
            atom = yield from self._directory.atom()
            self._atom_unknown = set(atom)
            yield from self._read_log(first)
            corrections = yield from self._read_corrections()
            own_events = yield from self._read_own_events()
            late = []
            for feed in self._lines, self._api:
                late += [(seq, feed.path) for seq in (yield from feed.peek())]
            yield from self._read_log((yield from self._next_checkpoint()))
            for seq, path in late:
                if seq > self._last_seq:
                    self._note_unlogged(f"event {seq} in {path}")
            self._check_order(self._lines, self._api)
            self._check_corrections(corrections)
            self._check_own_events(own_events)
            self._check_atom(atom)
            yield from self._check_exchanges()
            for endpoint, history in self._histories.items():
                yield from self._account_for(endpoint, history)
        except _Flooded:
            return

    def _note(self, kind: ProblemKind, message: str) -> None:
        if len(self._found.problems) < MAX_PROBLEMS:
            self._found.problems.append(Problem(kind, message))

    def _note_unlogged(self, what: str) -> None:
        self._note("unlogged", f"{what} is served, but is not in the log")
        self._unlogged += 1
        if self._unlogged > MAX_PROBLEMS:
            raise _Flooded

    def _note_served(
        self, index: int, leaf: Leaf, name: str, opening: Opening, fields: Json
    ) -> None:
        history = self._histories[leaf.endpoint]
        history.first_served = min(history.first_served, index)
        history.last_served = max(history.last_served, index)
        if edited := judging.edited_fields(leaf, opening, fields):
            self._note_edited(f"{name} of {leaf.endpoint}", edited, f"entry {index}")
            return
        if revised := _plain(opening["revised"]):
            if not self._allow_revised:  # only the operator's word tells this from an edit
                self._note_edited(
                    f"{name} of {leaf.endpoint}", opening["revised"], f"entry {index}", "revised"
                )
                return
            self._found.revised[name] = revised
        if untyped := _plain(opening["untyped"]):
            self._found.untyped[name] = untyped
        self._found.events += leaf.type == "event"
        self._found.corrections += leaf.type == "correction"

    def _note_edited(
        self, what: str, parts: list[str], other: str, kind: ProblemKind = "edited"
    ) -> None:
        self._note(kind, f"{what} differs from {other} in: {', '.join(_plain(parts))}")

    def _next_checkpoint(self) -> Conversation[Checkpoint]:
        head = yield from self._directory.json("head", "/api/v1/log")
        return checkpoint_in(head, self._key, self._found)

    def _choose_endpoints(self, **filters: str) -> Conversation[set[str]]:
        """Those whose own lists are read: all, or one page of the directory, picked at random."""

        def listed(page: int) -> Conversation[Json]:
            path = "/api/v1/endpoints"
            return self._directory.json("listings", path, page=page, per_page=SAMPLE, **filters)

        first = yield from listed(1)
        if first["total"] > MAX_ENDPOINTS:
            raise CouldNotTell(f"the directory lists more than {MAX_ENDPOINTS:,} endpoints")
        pages = list(range(1, max(1, math.ceil(first["total"] / SAMPLE)) + 1))
        self._found.sampled |= len(pages) > 1 and not self._full
        chosen: set[str] = set()
        for page in pages if self._full else [random.choice(pages)]:
            listing = first if page == 1 else (yield from listed(page))
            chosen |= {item["id"] for item in listing["items"][:SAMPLE]}
        return chosen

    def _read_log(self, checkpoint: Checkpoint) -> Conversation[None]:
        """Reads up to the checkpoint. With every leaf in hand, no proof is needed."""
        trusted = self.latest
        require_growth(trusted, checkpoint)
        if checkpoint.size > MAX_ENTRIES:
            raise CouldNotTell(f"the log has more than {MAX_ENTRIES:,} entries")
        while (start := self.tree.get_size()) < checkpoint.size:
            limit = min(PAGE, checkpoint.size - start)
            page = yield from self._directory.page(
                "entries", "/api/v1/log/entries", limit, start=start
            )
            if [entry["index"] for entry in page] != list(range(start, start + (len(page) or 1))):
                raise Broken("bad_entries", f"entries from {start} on are missing from the log")
            for entry in page:
                self.tree.append_entry(entry["leaf"])
                yield from self._take(entry)
        if trusted and self.tree.get_root(trusted.size) != trusted.root:
            raise fork_from(trusted)
        if self.tree.get_root() != checkpoint.root:
            raise Broken("bad_entries", "the log's entries are not those that its checkpoint signs")
        if self._unreadable is not None:
            raise CouldNotTell(f"entry {self._unreadable} is of a newer format: upgrade cardprobe")
        self.latest = checkpoint

    def _take(self, entry: Entry) -> Conversation[None]:
        index, opening = entry["index"], entry["opening"]
        if (leaf := judging.read_leaf(entry["leaf"])) is None:
            self._unreadable = index
            return
        history = self._histories[leaf.endpoint]
        if leaf.type == "erasure":
            history.erasures[index], history.unerased = history.unerased, Counter()
            return
        history.unerased[leaf.type] += 1
        if opening is None:
            history.absent.append(_Record(index, leaf.type, f"the {leaf.type}"))
        elif not judging.opens(leaf, opening):
            self._note("edited", f"the opening of entry {index} is not the one that was logged")
        elif leaf.type == "event":
            yield from self._take_event(index, leaf, opening)
        elif (name := str(opening["correction"])) in history.corrections:
            self._note("edited", f"correction {name} is logged twice, again as entry {index}")
        else:
            history.corrections[name] = index, leaf, opening

    def _take_event(self, index: int, leaf: Leaf, opening: Opening) -> Conversation[None]:
        seq, history = int(opening["seq"] or 0), self._histories[leaf.endpoint]
        name = f"event {seq}"
        if seq <= self._last_seq:
            self._note("reordered", f"entry {index} logs {name} after event {self._last_seq}")
            return
        self._last_seq = seq
        line = yield from self._find(self._lines, seq)
        item = yield from self._find(self._api, seq)
        if line is None or (item is None and "/seq" not in opening["untyped"]):
            where = " in the API" if line else f" in {self._lines.path}" if item else ""
            history.absent.append(_Record(index, "event", name + where))
        if line is None:
            if item:
                history.last_served = index
            return
        self._note_served(index, leaf, name, opening, fields_of(line))
        if item and (unlike := judging.unlike_fields(opening, line, item)):
            self._note_edited(f"{name} in the API", unlike, self._lines.path)
        if item and leaf.endpoint in self._sampled:
            history.in_api[seq] = index, judging.fingerprint(item)
        shown = judging.in_atom(line)
        self._atom_unknown.discard(shown)
        keep = heapq.heappush if len(self._newest) < _IN_ATOM else heapq.heappushpop
        keep(self._newest, (shown[1], seq, index, shown if item else None))
        if opening["withheld"]:
            self._found.withheld_exchanges[name] = len(opening["withheld"])
        if not all(map(is_field, opening["revised"])):
            return
        owed = judging.exchanges_owed(opening)
        if all(part["salt"] for part in owed):
            self._served.append(_Served(index, seq, leaf.endpoint, owed))
        else:
            self._note_edited(f"{name} of {leaf.endpoint}", [_EXCHANGES], f"entry {index}")

    def _find(self, feed: Feed, seq: int) -> Conversation[Json | None]:
        while (event := (yield from feed.take(seq))) and event["seq"] < seq:
            self._note_unlogged(f"event {event['seq']} in {feed.path}")
        return event

    def _check_order(self, *feeds: Feed) -> None:
        for feed in feeds:
            if feed.disordered is not None:
                self._note("reordered", f"{feed.path} gives event {feed.disordered} out of order")

    def _read_corrections(self) -> Conversation[dict[str, list[Json]]]:
        logged = {key: len(each.corrections) for key, each in self._histories.items()}
        listed = (yield from self._directory.json("ids", "/api/v1/log/corrected"))["items"]
        others = [key for key in listed if not logged.get(key)][:MAX_PROBLEMS]
        served: dict[str, list[Json]] = {}
        room = sum(logged.values()) + 10 * MAX_PROBLEMS
        for key in sorted({*filter(logged.get, logged), *others, *self._sampled}):
            served[key] = []
            for page in range(1, logged.get(key, 0) // _PER_PAGE + 3):
                path = f"/api/v1/endpoints/{key}/corrections"
                try:
                    reply = yield from self._directory.json(
                        "corrections", path, page=page, per_page=_PER_PAGE
                    )
                except NotFound:
                    break
                served[key] += reply["items"][:_PER_PAGE]
                if (room := room - len(reply["items"])) < 0:
                    self._note_unlogged(f"a flood of corrections, in {path} among others,")
                    raise _Flooded
                if len(reply["items"]) < _PER_PAGE:
                    break
        return served

    def _check_corrections(self, served: dict[str, list[Json]]) -> None:
        for key, corrections in served.items():
            logged = self._histories[key].corrections
            times = [correction["made_at"] for correction in corrections]
            if times != sorted(times, reverse=True):
                self._note("reordered", f"the corrections of {key} are out of order")
            for correction in corrections:
                name = correction_name(correction)
                if found := logged.pop(name, None):
                    index, leaf, opening = found
                    fields = correction_fields(correction)
                    self._note_served(index, leaf, f"correction {name}", opening, fields)
                else:
                    self._note_unlogged(f"correction {name[:200]}")
        for history in self._histories.values():
            history.absent += [
                _Record(index, "correction", f"correction {name}")
                for name, (index, *_) in history.corrections.items()
                if index < self._first_size
            ]

    def _read_own_events(self) -> Conversation[dict[str, dict[int, bytes]]]:
        """The fingerprints of the events that each sampled endpoint gives as its own."""
        served: dict[str, dict[int, bytes]] = {}
        for key in sorted(self._sampled):
            feed, served[key] = Feed(self._directory, f"/api/v1/endpoints/{key}/events"), {}
            most = len(self._histories[key].in_api) + PAGE
            with suppress(NotFound):
                while len(served[key]) < most and (page := (yield from feed.peek())):
                    for seq in page:
                        served[key][seq] = judging.fingerprint((yield from feed.take(seq)))
                    if page[-1] > self._last_seq:  # the rest is for the next audit
                        break
            self._check_order(feed)
        return served

    def _check_own_events(self, served: dict[str, dict[int, bytes]]) -> None:
        for key, prints in served.items():
            history, where = self._histories[key], f"in /api/v1/endpoints/{key}/events"
            for seq, (index, expected) in history.in_api.items():
                if (given := prints.pop(seq, None)) is None and index < self._first_size:
                    self._note("deleted", f"event {seq} is logged, but is not {where}")
                elif given not in (None, expected):
                    self._note("edited", f"event {seq} {where} is not as logged")
            for seq in prints:
                self._note_unlogged(f"event {seq} {where}")

    def _check_atom(self, atom: list[tuple[str, str, str]]) -> None:
        for name, at, _ in sorted(self._atom_unknown):
            self._note_unlogged(f"the entry {name[:50]} of {at[:30]} in /feed.atom")
        for _, seq, index, shown in sorted(self._newest):
            if shown and index < self._first_size and shown not in atom:
                self._note("deleted", f"event {seq} is among the newest, but is not in /feed.atom")
        if (times := [at for _, at, _ in atom]) != sorted(times, reverse=True):
            self._note("reordered", "the entries of /feed.atom are out of order")

    def _check_exchanges(self) -> Conversation[None]:
        """Of every event, or of the newest and as many others, picked at random."""
        older, chosen = self._served[:-SAMPLE], self._served[-SAMPLE:]
        if len(older) > SAMPLE and not self._full:
            older, self._found.sampled = random.sample(older, SAMPLE), True
        for index, seq, endpoint, owed in older + chosen:
            try:
                served = yield from self._directory.json(
                    "exchanges", f"/api/v1/events/{seq}/exchanges"
                )
            except NotFound:
                self._note("deleted", f"the exchanges of event {seq} are logged, but not served")
                continue
            if not judging.exchanges_match(owed, served):
                self._note_edited(f"event {seq} of {endpoint}", [_EXCHANGES], f"entry {index}")

    def _account_for(self, key: str, history: _History) -> Conversation[None]:
        """A record may be absent only by an opt-out, which takes all of its endpoint's with it."""
        erased_at = max(history.erasures, default=-1)
        if any(history.first_served < index < self._first_size for index in history.erasures):
            self._note("partly_erased", f"{key} was erased, but earlier records of it are served")
        erased: Counter[str] = Counter()
        for index, counts in history.erasures.items():
            if index < (self._found.previous_size or 0):
                self._found.erased_before += counts.total()
            else:
                erased += counts
        absent = [record for record in history.absent if record.entry > erased_at]
        if not erased and not absent:
            return
        try:
            listed = yield from self._directory.json("endpoint", f"/api/v1/endpoints/{key}")
            url, opted_out = listed["url"][:2000], listed["status"] == "opted_out"
        except NotFound:
            url, opted_out = None, False
        if not opted_out:
            for index, _, name in absent:
                self._note("deleted", f"{name} of {key} is logged as entry {index}, but not served")
        elif absent and history.last_served > erased_at:
            self._note("partly_erased", f"{key} is listed as opted out, but some of it is served")
        withheld = Counter(record.type for record in absent if opted_out)
        self._found.erased += [
            Erased(key, url, counts["event"], counts["correction"], opted_out, logged)
            for counts, logged in ((erased, True), (withheld, False))
            if counts
        ]


def _plain(parts: list[str]) -> list[str]:
    """The first few names, for a person."""
    return sorted({part[1:51] if is_field(part) else _EXCHANGES for part in parts})[:20]
