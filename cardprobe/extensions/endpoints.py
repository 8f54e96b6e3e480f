"""Writes and prints the live reading when `status` closes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.jsonfiles import write_lines
from cardprobe.store.run import ENDPOINTS
from cardprobe.summary import print_states
from cardprobe.terminal import say


class WriteEndpoints(Closing):
    def publish(self, stopped: str | None) -> Exit:
        run = self.spider.run
        log = EndpointLog(run.journal)
        reasons: dict[str, Counter[str]] = defaultdict(Counter)

        def counted() -> Iterator[str]:
            for line in log.lines():
                unproven = " (unproven)" if line["proven"] is False else ""
                reasons[line["state"]][line["reason"] + unproven] += 1
                yield json.dumps(line)

        write_lines(run.path / ENDPOINTS, counted())
        print_states(self.console, reasons)
        self.console.print(f"Written to {run.path / ENDPOINTS}", soft_wrap=True)
        done, total = log.counts()
        if done < total:
            say(f"{total - done:,} not finished: {stopped or 'a fault of this machine'}.")
        return Exit.DONE if done == total else Exit.COULD_NOT_TELL
