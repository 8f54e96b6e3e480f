"""The live reading by domain: the lines of endpoints.jsonl, summed up beside the verdict."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from enum import StrEnum

from cardprobe.jsontext import Json, dig
from cardprobe.protocol.states import State, is_door
from cardprobe.rule.estimate import wilson


class Live(StrEnum):
    """A domain is the first of these that any of its endpoints is."""

    DOOR = "door"
    UNPROVEN_GATE = "unproven_gate"
    """A door too, but nothing shows that MCP is behind it."""
    UNKNOWN = "unknown"
    """`unknown` or `skipped`."""
    NO_DOOR = "no_door"
    NO_ENDPOINT = "no_endpoint"


_ORDER = list(Live)


def live_result(line: Json) -> Live:
    if is_door(line["state"], line["target_state"]):
        unproven = False in (line["proven"], dig(line, "target", "proven"))
        return Live.UNPROVEN_GATE if unproven else Live.DOOR
    undecided = (line["target_state"] or line["state"]) in (State.UNKNOWN, State.SKIPPED)
    return Live.UNKNOWN if undecided else Live.NO_DOOR


def best(results: Iterable[Live]) -> Live:
    return min(results, key=_ORDER.index, default=Live.NO_ENDPOINT)


def sum_up(domains: Collection[str], lines: Iterable[Json]) -> Json:
    """The estimate leaves out the domains of which nothing was learned."""
    by_domain: dict[str, list[Live]] = defaultdict(list)
    states: Counter[str] = Counter()
    for line in lines:
        states[line["state"]] += 1
        for domain in line["domains"]:
            by_domain[domain].append(live_result(line))
    results = Counter(best(by_domain.get(domain, ())) for domain in domains)
    doors = results[Live.DOOR] + results[Live.UNPROVEN_GATE]
    testable = doors + results[Live.NO_DOOR]
    return {
        "doors": doors,
        "testable": testable,
        "estimate": doors / testable if testable else None,
        "interval": list(wilson(doors, testable)),
        "domains": {result.value: results[result] for result in Live},
        "states": {state.value: states[state] for state in State},
    }
