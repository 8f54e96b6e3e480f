"""Computes the verdict when `initialize` closes, writes it and prints it."""

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.rule.tally import exit_code
from cardprobe.store.asks import AskLog
from cardprobe.store.publish import publish_verdict
from cardprobe.summary import print_verdict


class WriteVerdict(Closing):
    def publish(self, stopped: str | None) -> Exit:
        run = self.spider.run
        run.journal.set_fact("stopped", stopped if self._work_is_left() else None)
        published = publish_verdict(run)
        if not self.in_study:
            print_verdict(self.console, published.verdict, published.wording, run.path)
        return exit_code(published.verdict)

    def _work_is_left(self) -> bool:
        return bool(AskLog(self.spider.run.journal).unfinished_urls())
