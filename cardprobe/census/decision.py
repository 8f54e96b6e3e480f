"""A preflight decision: one dossier under one policy at one time, with all that a replay needs."""

from collections.abc import Iterable
from typing import Any

from cardprobe.census import findings
from cardprobe.census.facts import Dossier, Fact
from cardprobe.census.findings import Finding
from cardprobe.census.identity import Identity
from cardprobe.census.policies import Policy, Result, policy_from
from cardprobe.digest import canonical_digest
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.text import epoch_of, timestamp

FORMAT = 1
PASS = "PASS"
VALID_SECONDS = 24 * 3600
NOT_SAFE = "PASS does not mean safe: no code, permission, scope or isolation was reviewed."

_ORDER = (PASS, Result.REVIEW.value, Result.BLOCK.value)
_UNMATCHED = "match"


def decide(dossier: Dossier, policy: Policy, now: float, audit_id: str) -> Json:
    now = epoch_of(timestamp(now))  # as a replay will read it
    found = [
        *findings.of_identity(dossier, Identity(dossier)),
        *findings.of_upkeep(dossier, now),
        findings.of_liveness(dossier, now, policy.liveness_hours),
    ]
    turns = (finding.turns for finding in found if finding.turns)
    expiries = [at for at, code in turns if policy.findings[code] != Result.SHOW]
    rules = [_rule(finding, policy) for finding in found]
    line = _line(dossier.entry.name, rules, dossier.facts, policy, now, audit_id)
    return line | {"valid_until": timestamp(min([now + VALID_SECONDS, *expiries]))}


def undecided(name: str | None, why: str, policy: Policy, now: float, audit_id: str) -> Json:
    """For a server that can't be tied to one entry. No policy can make this a PASS."""
    rule = {"rule": _UNMATCHED, "result": Result.REVIEW.value, "finding": "no_entry"}
    rules = [rule | {"shown_only": False, "reason": why, "facts": []}]
    return _line(name, rules, [], policy, now, audit_id)


def worst(results: Iterable[str]) -> str:
    return max(results, key=_ORDER.index, default=PASS)


def replay(line: Any) -> Json:
    """The same line, if its own policy and facts give it again. Raises InputError if not."""
    try:
        if line["format"] != FORMAT:
            raise InputError(f"it has format {line['format']}, from a newer cardprobe: upgrade")
        for name, value in ("policy", line["policy_document"]), ("facts", line["facts"]):
            if canonical_digest(value) != line["digests"][name]:
                raise InputError(f"the digest of its {name} does not match: it has been altered")
        given = policy_from(line["policy_document"]), epoch_of(line["decided_at"]), line["audit_id"]
        if line["facts"]:
            again = decide(Dossier(Fact(**fact) for fact in line["facts"]), *given)
        else:
            again = undecided(line["name"], line["rules"][0]["reason"], *given)
        for field in "name", "policy", "decision", "valid_until", "audit_signed":
            if again[field] != line[field]:
                raise InputError(f"its {field} is {line[field]}, but a replay gives {again[field]}")
        if _outcomes(again) != _outcomes(line):
            raise InputError("its rules are not those that a replay gives")
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError("it is not a line of `cardprobe preflight --json`") from None
    return again | {key: line[key] for key in ("config_key", "matched_by") if key in line}


def _outcomes(line: Json) -> list[tuple[str, ...]]:
    """Not the wording, which a later release may improve."""
    return [(rule["rule"], rule["finding"], rule["result"]) for rule in line["rules"]]


def _rule(finding: Finding, policy: Policy) -> Json:
    result = policy.findings[finding.code] if finding.code else PASS
    return {
        "rule": finding.rule,
        "result": PASS if result == Result.SHOW else str(result),
        "finding": finding.code and finding.code.value,
        "shown_only": result == Result.SHOW,
        "reason": finding.reason,
        "facts": [fact.to_json(with_value=False) for fact in finding.facts],
    }


def _line(
    name: str | None,
    rules: list[Json],
    facts: list[Fact],
    policy: Policy,
    now: float,
    audit_id: str,
) -> Json:
    listed = [fact.to_json() for fact in facts]
    return {
        "format": FORMAT,
        "name": name,
        "decision": worst(rule["result"] for rule in rules),
        "policy": policy.name,
        "rules": rules,
        "facts": listed,
        "decided_at": timestamp(now),
        "valid_until": timestamp(now),
        "audit_id": audit_id,
        "digests": {"policy": policy.digest, "facts": canonical_digest(listed)},
        "audit_signed": False,
        "policy_document": policy.to_json(),
        "notice": NOT_SAFE,
    }
