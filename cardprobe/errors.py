"""The exit codes, and the one error that a user is expected to fix."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    BAD = 1
    USAGE = 2
    COULD_NOT_TELL = 3


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause."""
