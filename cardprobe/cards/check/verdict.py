"""The answer in one word for a program, and in one sentence for a person."""

from collections.abc import Sequence
from enum import StrEnum

from cardprobe.cards.check import kinds
from cardprobe.cards.check.probe import Probe
from cardprobe.cards.check.quoting import Quoter
from cardprobe.cards.check.survey import Survey
from cardprobe.cards.finding import Finding, Severity
from cardprobe.protocol.states import State

_NO_WAY_IN = (kinds.OAUTH_RESOURCE.id, kinds.OAUTH_SERVER.id)


class Result(StrEnum):
    OK = "ok"
    NO_CARD = "no_card"
    FAILED = "failed"
    COULD_NOT_TELL = "could_not_tell"


def is_doubt(finding: Finding) -> bool:
    return finding.id in kinds.DOUBTS and finding.severity is not Severity.NOTE


def result_of(seen: Survey, findings: Sequence[Finding], *, failed: bool) -> Result:
    if failed:
        return Result.FAILED
    if any(map(is_doubt, findings)):
        return Result.COULD_NOT_TELL
    return Result.OK if seen.cards or seen.probes else Result.NO_CARD


def headline(seen: Survey, findings: Sequence[Finding], quote: Quoter) -> str:
    """Give it every finding: ignoring one changes the exit code, but not what an agent meets."""
    probes = list(seen.probes.values())
    doors = [probe for probe in probes if probe.is_door]
    errors = {finding.id for finding in findings if finding.severity is Severity.ERROR}
    if doors and len(doors) < len(probes):
        return f"An agent can reach {len(doors)} of the {len(probes)} endpoints."
    if doors and errors:
        return "An agent can't connect through a faulty card, though the server itself answers."
    if errors == {kinds.HTML_SHELL.id} and not (seen.cards or probes):
        return "No card was found: the site answers with a web page where a card belongs."
    if errors:
        return "An agent can't connect."
    if doors:
        return _how_to_connect(doors, findings, quote)
    if any(map(is_doubt, findings)):
        return "Could not tell whether an agent can connect."
    return "An agent finds no MCP server here. That is fine unless you run one."


def _how_to_connect(doors: list[Probe], findings: Sequence[Finding], quote: Quoter) -> str:
    place = quote.url(doors[0].url) if len(doors) == 1 else f"the {len(doors)} endpoints probed"
    locked = [door.final for door in doors if door.final.state == State.GATED]
    if len(locked) == len(doors) and not any(door.reading["proven"] for door in locked):
        return f"An agent meets a lock at {place}, and can connect only with a key or password."
    if locked and any(finding.id in _NO_WAY_IN for finding in findings):
        return f"An agent can reach {place}, but may not be able to sign in."
    conditions = ["signs in"] * bool(locked)
    conditions += ["follows a redirect"] * any(door.target for door in doors)
    return f"An agent can connect to {place}" + (
        f", if it {' and '.join(conditions)}." if conditions else "."
    )
