"""Gathers what the report's templates show."""

from collections import defaultdict
from collections.abc import Sequence

from cardprobe import __version__
from cardprobe.analysis.alternatives import Share, alternatives
from cardprobe.analysis.domains import DomainRow, publishable_wording, server_names
from cardprobe.analysis.funnel import scan_stages, sealed_stages
from cardprobe.analysis.live import Live
from cardprobe.analysis.needed import cards_needed
from cardprobe.analysis.phrases import met
from cardprobe.analysis.study import Study
from cardprobe.analysis.timeline import timeline
from cardprobe.jsontext import Json, dig
from cardprobe.protocol.states import Reason
from cardprobe.rule.archive import CUTOFF, Outcome
from cardprobe.rule.card import Result
from cardprobe.rule.estimate import BAR, MIN_TESTABLE, Verdict
from cardprobe.rule.seal import LIMITS
from cardprobe.web.exchange_data import exchange_data
from cardprobe.web.pages import render_page

_SEALED_LABELS = {
    Result.DOOR: "door",
    Result.NO_DOOR: "no door",
    Result.NO_URL: "no URL",
    Result.ONLY_TEMPLATED: "template",
    Result.UNREADABLE: "unreadable",
    Result.OPTED_OUT: "opted out",
    None: "unfinished",
}
_LIVE_LABELS = {
    Live.DOOR: "door",
    Live.UNPROVEN_GATE: "unproven gate",
    Live.UNKNOWN: "unknown",
    Live.NO_DOOR: "no door",
    Live.NO_ENDPOINT: "no endpoint",
}
_UNFINISHED = (Reason.NOT_ASKED, Reason.LOCAL_FAULT)


def report_page(study: Study, rows: Sequence[DomainRow]) -> bytes:
    verdict = study.verdict
    sealed = Share(verdict["doors"], verdict["testable"])
    inconclusive = verdict["verdict"] == Verdict.INCONCLUSIVE and sealed.testable
    return render_page(
        "report/page.html",
        style="report.css",
        script="report.js",
        version=__version__,
        study=study,
        verdict=verdict,
        seal=study.seal,
        bar=BAR,
        min_testable=MIN_TESTABLE,
        limits=LIMITS,
        sealed=sealed,
        needed=cards_needed(sealed.doors, sealed.testable) if inconclusive else None,
        alternatives=list(alternatives(study)) if study.has_result else [],
        scan_stages=scan_stages(study),
        sealed_stages=sealed_stages(verdict),
        nothing_reasons=[(met(reason), n) for reason, n in verdict["nothing_reasons"].items()],
        sample_b=_sample_b(verdict["sample_b"]),
        differences=_differences(rows),
        unfinished_probes=sum(p.reason in _UNFINISHED for p in (study.probes or {}).values()),
        archive=_archive(study),
        wording=publishable_wording(study, rows),
        server_names=server_names(study),
        rows=rows,
        exchange_data=exchange_data(study, rows),
        sealed_labels=_SEALED_LABELS,
        live_labels=_LIVE_LABELS,
    )


def _sample_b(counts: Json | None) -> Json | None:
    if counts is None:
        return None
    share = None if counts["estimate"] is None else Share(counts["doors"], counts["testable"])
    return {"share": share, "stages": sealed_stages(counts)}


def _differences(rows: Sequence[DomainRow]) -> list[list[DomainRow]]:
    """Domains that differ in the same way and for the same reason, the largest group first."""
    groups = defaultdict(list)
    for row in rows:
        if row.difference:
            groups[row.sealed, row.live, row.difference].append(row)
    return sorted(groups.values(), key=lambda g: (-len(g), g[0].sealed, g[0].live))


def _archive(study: Study) -> Json | None:
    if study.captures is None:
        return None
    cutoff = dig(study.verdict, "archive", "cutoff") or CUTOFF
    days = [capture.day for capture in study.captures.values() if capture.day]
    outcomes = [capture.outcome for capture in study.captures.values()]
    return {
        **{outcome.value: outcomes.count(outcome) for outcome in Outcome},
        "cutoff": cutoff,
        "before": sum(day < cutoff for day in days),
        "non_html_before": dig(study.verdict, "archive", "non_html_before_cutoff"),
        "timeline": timeline(days, cutoff) if days else None,
    }
