"""Writes and prints what the Archive holds when `cdx` closes."""

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.store.publish import publish_captures
from cardprobe.store.run import CAPTURES
from cardprobe.summary import describe_archive
from cardprobe.terminal import say


class WriteCaptures(Closing):
    def publish(self, stopped: str | None) -> Exit:
        summary = publish_captures(self.spider.run)
        self.print(f"Archive: {describe_archive(summary)}")
        self.print(f"Written to {self.spider.run.path / CAPTURES}")
        if stopped:
            say(f"Stopped early: {stopped}.")
        learned_nothing = summary["unknown"] and not (summary["captured"] or summary["none"])
        return Exit.COULD_NOT_TELL if stopped or learned_nothing else Exit.DONE
