"""The item and pipeline of a probe."""

from dataclasses import dataclass

from cardprobe.core.jsontext import Json
from cardprobe.engine.crawl.record import Record
from cardprobe.monitor.probe import ProbeJob, ProbeResult


@dataclass(slots=True)
class ProbeItem:
    job: ProbeJob
    probed: ProbeResult
    requests: int


class RecordProbe(Record[ProbeItem]):
    def outcome(self, item: ProbeItem) -> Json:
        return {"job": item.job, "probed": item.probed, "requests": item.requests}
