"""The file in which `audit` remembers a directory's key and its last checkpoint."""

import json
from dataclasses import dataclass
from pathlib import Path

from cardprobe.audit.notes import Checkpoint, Verifier
from cardprobe.core.errors import InputError
from cardprobe.engine.storage.atomic import write_json

FORMAT = 1
_MAX_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class State:
    url: str
    key: Verifier
    checkpoint: Checkpoint


def read_state(path: Path, url: str) -> State | None:
    """None if there is no such file. Any other fault is refused: trust must not start afresh."""
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_MAX_BYTES))
        if fields["format"] != FORMAT:
            raise InputError(f"{path} is not of format {FORMAT}; is it from a newer cardprobe?")
        key = Verifier.parse(fields["key"])
        state = State(fields["url"], key, key.open(fields["checkpoint"]))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not an audit's state; restore it, or name a new file"
        ) from None
    if state.url != url:
        raise InputError(f"{path} is the state of {state.url}, not of {url}; name another file")
    return state


def write_state(path: Path, state: State) -> None:
    fields = {"url": state.url, "key": str(state.key), "checkpoint": state.checkpoint.note}
    try:
        write_json(path, {"format": FORMAT, **fields})
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None
