"""From domains to doors: how many are left at each stage, and where the others went."""

from dataclasses import dataclass

from cardprobe.analysis.study import Study
from cardprobe.jsontext import Json, dig


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    count: int
    lost: tuple[tuple[int, str], ...] = ()
    """Those of the stage before that did not get here, each count with its cause."""


def scan_stages(study: Study) -> list[Stage]:
    """Empty for a study that began with saved cards."""
    drawn = dig(study.seal, "frame", "scan") or {}
    scanned = study.scan.domains if study.scan else drawn.get("domains")
    if scanned is None:
        return []
    stages = [Stage("Domains scanned", scanned)]
    if (listed := drawn.get("listed") or 0) > scanned:
        cause = "outside the sample" if drawn.get("sample") else "repeated or not scanned"
        stages = [
            Stage("Domains listed", listed),
            _stage("Domains scanned", scanned, (listed - scanned, cause)),
        ]
    if scan := study.scan:
        lost = (
            (scan.absent, "with no card"),
            (scan.could_not_tell.total(), "where the scan could not tell"),
        )
        stages.append(_stage("With a card", scan.found, *lost))
    return stages


def sealed_stages(counts: Json) -> list[Stage]:
    """`counts` is the verdict, or its sample B."""
    domains, testable, doors = counts["domains"], counts["testable"], counts["doors"]
    untestable = (
        (domains["NO_URL"], "with no URL that the rule reads"),
        (domains["ONLY_TEMPLATED"], "with only a URL template"),
        (domains["UNREADABLE"], "unreadable"),
        (domains["OPTED_OUT"], "opted out"),
    )
    unfinished = testable - doors - domains["NO_DOOR"]
    closed = (domains["NO_DOOR"], "with no door"), (unfinished, "not finished")
    return [
        Stage("Cards sealed", testable + sum(number for number, _ in untestable)),
        _stage("Testable", testable, *untestable),
        _stage("With a door", doors, *closed),
    ]


def _stage(name: str, count: int, *lost: tuple[int, str]) -> Stage:
    return Stage(name, count, tuple(loss for loss in lost if loss[0]))
