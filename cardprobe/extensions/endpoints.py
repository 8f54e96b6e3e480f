"""Writes and prints the live reading when `status` closes."""

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.publish import publish_endpoints
from cardprobe.store.run import ENDPOINTS
from cardprobe.summary import Readings, print_counts


class WriteEndpoints(Closing):
    def publish(self, stopped: str | None) -> Exit:
        run = self.spider.run
        log = EndpointLog(run.journal)
        publish_endpoints(run)
        readings = Readings()
        for line in log.lines():
            readings.add(line)
        print_counts(self.console, readings)
        self.print(f"Written to {run.path / ENDPOINTS}")
        done, total = log.counts()
        return self.exit_with(total - done, stopped)
