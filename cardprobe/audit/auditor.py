"""The audit as a conversation: it reads the directory, and gives a verdict."""

from collections.abc import Callable

from cardprobe.audit.checkpoints import Broken, checkpoint_in
from cardprobe.audit.findings import Findings, Problem
from cardprobe.audit.notes import Checkpoint, Verifier
from cardprobe.audit.reading import Reading
from cardprobe.audit.replies import CouldNotTell, Directory, NotFound, Refused
from cardprobe.audit.state import State
from cardprobe.core.conversation import Conversation
from cardprobe.core.jsontext import Json
from cardprobe.core.masking import mask_secrets

_READINGS = 4


class Audit:
    def __init__(
        self,
        url: str,
        state: State | None,
        pinned: Verifier | None,
        *,
        full: bool,
        allow_revised: bool,
    ) -> None:
        self._allow_revised = allow_revised
        self._directory, self._state, self._full = Directory(url), state, full
        self._key = pinned or (state.key if state else None)
        self._trusted: Checkpoint | None = state.checkpoint if state else None
        self.progress: Callable[[], int] = lambda: 0
        """The entries read so far."""
        self.new_state: State | None = None
        """Set if it passed."""

    def run(self) -> Conversation[Findings]:
        """An opt-out or a restart can spoil one reading, so only a repeated problem counts."""
        suspected: set[Problem] = set()
        for _ in range(_READINGS):
            found = self._blank()
            try:
                yield from self._read(found)
            except Broken as broken:
                found.problems.insert(0, broken.problem)
                found.verdict = "failed"
                return found
            except (CouldNotTell, RecursionError) as error:
                found.reason, found.problems = mask_secrets(str(error)), []
                return found
            if not found.problems:
                assert self._key and self._trusted
                self.new_state = State(found.url, self._key, self._trusted)
                found.verdict = "passed"
                return found
            if confirmed := [problem for problem in found.problems if problem in suspected]:
                found.verdict, found.problems = "failed", confirmed
                return found
            suspected |= set(found.problems)
        found.reason = f"each reading had new problems, such as: {found.problems[0].message}"
        found.problems = []
        return found

    def _blank(self) -> Findings:
        found = Findings(self._directory.url)
        if state := self._state:
            found.previous_key, found.previous_size = str(state.key), state.checkpoint.size
            found.previous_checkpoint = state.checkpoint.note
        return found

    def _read(self, found: Findings) -> Conversation[None]:
        head = yield from self._head()
        try:
            self._key = self._key or Verifier.parse(head["key"])
        except ValueError as error:
            raise CouldNotTell(f"the log's key can't be read: {error}") from None
        first = checkpoint_in(head, self._key, found)
        reading = Reading(
            self._directory, found, self._key, full=self._full, allow_revised=self._allow_revised
        )
        self.progress = reading.tree.get_size
        try:
            yield from reading.run(first, self._trusted)
        except NotFound as error:
            found.problems.append(Problem("deleted", f"a route is gone: {error}"))
        self._trusted = reading.latest

    def _head(self) -> Conversation[Json]:
        try:
            return dict((yield from self._directory.json("head", "/api/v1/log")))
        except Refused as error:
            if self._trusted is None:
                raise CouldNotTell(
                    f"{error}: this is no directory, or one of a release that kept no log"
                ) from None
            if not isinstance(error, NotFound):  # a portal or a login would refuse this too
                yield from self._directory.page("events", "/api/v1/events", 1)
            raise Broken("log_gone", f"the directory had a log, and now {error}") from None
