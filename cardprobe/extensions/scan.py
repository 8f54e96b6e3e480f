"""Writes and prints what a scan found when `cards` closes."""

from collections import Counter

from cardprobe.errors import Exit
from cardprobe.extensions.closing import Closing
from cardprobe.store.publish import publish_scan
from cardprobe.store.run import SCANNED
from cardprobe.store.scan import ScanLog
from cardprobe.summary import print_counts

_LABELS = {1: "with a card", 0: "without", None: "could not tell"}


class WriteScan(Closing):
    def publish(self, stopped: str | None) -> Exit:
        run = self.spider.run
        scan = ScanLog(run.journal)
        reasons: dict[str, Counter[str]] = {label: Counter() for label in _LABELS.values()}
        for found, reason, number in scan.tally():
            if reason:
                reasons[_LABELS[found]][reason] = number
        for valid in publish_scan(run):
            reasons[_LABELS[1]]["valid by the classic check" if valid else "others"] += 1
        if (drawn := scan.description) and drawn["sample"]:
            sample = f"{drawn['domains']:,} of {drawn['listed']:,} listed domains"
            self.print(f"Sample: {sample}, with seed {drawn['seed']}")
        print_counts(self.console, reasons)
        self.print(f"Written to {run.path / SCANNED}")
        return self.exit_with(scan.left(), stopped)
