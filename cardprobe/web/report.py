"""Writes a run's report: one page to publish, and its domains as CSV."""

from pathlib import Path

from cardprobe.analysis.domains import domain_rows
from cardprobe.errors import InputError
from cardprobe.store.atomic import write_whole
from cardprobe.store.published import read_study
from cardprobe.store.run import SEAL, VERDICT
from cardprobe.store.verify import WRONG_SHAPE
from cardprobe.terminal import warn
from cardprobe.web.domains_csv import domains_csv
from cardprobe.web.report_page import report_page

REPORT = "report.html"
DOMAINS = "domains.csv"


def write_report(folder: Path) -> Path:
    """Gives the page's path. A folder that does not verify gets a page that says so."""
    try:
        study = read_study(folder)
        rows = domain_rows(study)
        contents = {DOMAINS: domains_csv(study, rows), REPORT: report_page(study, rows)}
    except WRONG_SHAPE as error:
        raise InputError(f"can't report on {folder}: {SEAL} or {VERDICT} is damaged") from error
    for name, content in contents.items():
        try:
            write_whole(folder / name, [content])
        except OSError as error:
            raise InputError(f"can't write {folder / name}: {error.strerror}") from None
    if study.difference:
        warn(f"{folder} does not verify, and its report says so: {study.difference}")
    for problem in study.problems:
        warn(f"left out of the report: {problem}")
    return folder / REPORT
