from typing import Annotated

import typer

from cardprobe.cli.findings import IgnoreOption, StrictFlag, ignored_ids
from cardprobe.cli.options import DbOption, JsonFlag, SettingsOption, configure, given_settings


def check(
    target: Annotated[
        str,
        typer.Argument(metavar="DOMAIN-OR-URL", help="A site, an endpoint's URL, or a card's URL."),
    ],
    strict: StrictFlag = False,
    ignore: IgnoreOption = None,
    as_json: JsonFlag = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Say if an agent can connect to a site, and what to fix."""
    from cardprobe.cards.check import kinds
    from cardprobe.cards.check.diagnosis import diagnose
    from cardprobe.cards.check.subject import read_subject
    from cardprobe.cards.check.survey import Survey, survey
    from cardprobe.cards.lint.kinds import KINDS as LINT_KINDS
    from cardprobe.cli.check_output import report

    subject = read_subject(target)
    ignored = ignored_ids(ignore, LINT_KINDS | kinds.KINDS)
    given = given_settings(settings, db)
    config = configure(given)

    from cardprobe.oneoff import talk_once  # after the arguments: Scrapy is slow to import

    talked = talk_once(survey(subject, allow_private=config.allow_private), config, given)
    if seen := talked.result:
        findings = diagnose(seen, talked.disallowed_for_all)
    else:
        seen = Survey(subject)
        findings = [kinds.STOPPED.finding(f"The check stopped: {talked.stopped}.", "")]
        ignored = frozenset()  # a check that saw nothing must not pass
    raise typer.Exit(report(seen, findings, ignored, strict=strict, as_json=as_json))
