"""The exit codes, and the one error that a user is expected to fix."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    BAD = 1
    USAGE = 2
    COULD_NOT_TELL = 3


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(typed, list(known), 1)
    return f"; did you mean {near[0]}?" if near else ""
