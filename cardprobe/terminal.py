"""Lines for a person. Results go to standard output, and everything else to standard error."""

import sys

from cardprobe.text import count, printable

HOW_TO_GO_ON = "Nothing is lost: run the same command again to go on."

_CLEAR_LINE = "\r\x1b[K"


def say(message: object) -> None:
    """One line on standard error, safe even if it quotes a stranger."""
    clear = _CLEAR_LINE if sys.stderr.isatty() else ""
    print(clear + printable(str(message)), file=sys.stderr, flush=True)


def warn(message: object) -> None:
    say(f"warning: {message}")


def fail(message: object) -> None:
    say(f"cardprobe: {message}")


def show_status(line: str) -> None:
    """A line that the next one overwrites. For a terminal only."""
    print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)


class Problems:
    """Counts the lines of an input that could not be read, and reports the first few."""

    _SHOWN = 20

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, problem: object) -> None:
        self.count += 1
        if self.count <= self._SHOWN:
            warn(problem)
        elif self.count == self._SHOWN + 1:
            warn("more lines can't be read; they are counted, not listed")

    def sum_up(self) -> None:
        if self.count:
            warn(f"{count(self.count, 'line')} could not be read")
