"""What a served checkpoint must be: signed by the trusted key, and no less than the last."""

from cardprobe.audit.findings import Findings, Problem, ProblemKind
from cardprobe.audit.notes import Checkpoint, Verifier
from cardprobe.core.jsontext import Json


class Broken(Exception):
    """The log itself is at fault, which no race can explain."""

    def __init__(self, kind: ProblemKind, message: str) -> None:
        self.problem = Problem(kind, message)


def checkpoint_in(head: Json, key: Verifier, found: Findings) -> Checkpoint:
    """Verifies the checkpoint of `/api/v1/log`, and keeps it in the findings as evidence."""
    found.key, found.checkpoint, found.size = head["key"][:300], head["checkpoint"][:5000], None
    if head["key"] != str(key):
        raise Broken("key_changed", f"the log's key is {found.key}, and should be {key}")
    try:
        checkpoint = key.open(head["checkpoint"])
    except ValueError as error:
        raise Broken("bad_signature", f"the checkpoint is refused: {error}") from None
    found.size, found.checkpoint = checkpoint.size, checkpoint.note
    return checkpoint


def require_growth(old: Checkpoint | None, new: Checkpoint) -> None:
    if old and new.size < old.size:
        raise Broken("shrunk", f"the log shrank from {old.size:,} entries to {new.size:,}")
    if old and new.size == old.size and new.root != old.root:
        raise fork_from(old)


def fork_from(old: Checkpoint) -> Broken:
    return Broken("forked", f"the log's first {old.size:,} entries are not those that it had")
