"""What is believed of an endpoint, and the events that a new reading makes of it."""

from dataclasses import dataclass, replace
from enum import StrEnum

from cardprobe.jsontext import Json
from cardprobe.monitor.observation import Observation


class Kind(StrEnum):
    STATE_CHANGED = "state_changed"
    TOOLS_CHANGED = "tools_changed"
    REVISION_CHANGED = "revision_changed"


Change = tuple[Kind, Json]


@dataclass(frozen=True, slots=True)
class Sighting:
    state: str
    up: bool
    at: int
    """When it was first seen, in milliseconds."""


@dataclass(frozen=True, slots=True)
class Standing:
    confirmed: Sighting | None = None
    pending: Sighting | None = None
    """Another state, seen once."""
    revision: str | None = None
    """The last that the server reported. A lock or an outage hides it, and changes nothing."""
    doubted_revision: str | None = None
    """Another, seen once, while server/discover was failing."""


def with_state(standing: Standing, observation: Observation) -> tuple[Standing, Sighting | None]:
    """Also gives the state that was left, if this observation confirms a change."""
    if observation.up is None:
        return standing, None
    seen = Sighting(observation.reason.state.value, observation.up, observation.at)
    confirmed, pending = standing.confirmed, standing.pending
    if confirmed is None or _same(seen, confirmed):
        return replace(standing, confirmed=confirmed or seen, pending=None), None
    # A server that fails in a new way each time has still failed twice.
    if pending and (_same(seen, pending) or (confirmed.up and not seen.up and not pending.up)):
        return replace(standing, confirmed=replace(seen, at=pending.at), pending=None), confirmed
    return replace(standing, pending=seen), None


def with_revision(
    standing: Standing, revision: str | None, in_doubt: bool
) -> tuple[Standing, Json | None]:
    settled = replace(standing, revision=revision or standing.revision, doubted_revision=None)
    if settled.revision == standing.revision:
        return settled, None
    if in_doubt and revision != standing.doubted_revision:
        return replace(standing, doubted_revision=revision), None
    return settled, {"from": standing.revision, "to": revision} if standing.revision else None


def _same(one: Sighting, other: Sighting) -> bool:
    """`moved` to a door and `moved` to nowhere are different news."""
    return (one.state, one.up) == (other.state, other.up)
