"""Writes and prints the live reading when `status` closes."""

from collections import Counter

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.protocol.states import State
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.publish import publish_endpoints
from cardprobe.store.run import ENDPOINTS
from cardprobe.summary import print_counts


class WriteEndpoints(Closing):
    def publish(self, stopped: str | None) -> Exit:
        run = self.spider.run
        log = EndpointLog(run.journal)
        publish_endpoints(run)
        reasons: dict[str, Counter[str]] = {state: Counter() for state in (State.OPEN, *State)}
        for line in log.lines():
            unproven = " (unproven)" if line["proven"] is False else ""
            reasons[line["state"]][line["reason"] + unproven] += 1
        print_counts(self.console, reasons)
        self.print(f"Written to {run.path / ENDPOINTS}")
        done, total = log.counts()
        return self.exit_with(total - done, stopped)
