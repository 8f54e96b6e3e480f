"""An endpoint's confirmed state and revision, and the rules by which a new reading changes them."""

from dataclasses import dataclass, field, replace

from cardprobe.core.jsontext import Json
from cardprobe.core.text import timestamp
from cardprobe.monitor.events import FromTo, StateDetails
from cardprobe.monitor.observation import Observation


@dataclass(frozen=True, slots=True)
class Sighting:
    """A state as it was seen. `moved` to a door and `moved` to nowhere are not equal."""

    state: str
    up: bool
    at: int = field(compare=False)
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
    """Returns the new standing, and the state that was left if a change is confirmed."""
    if observation.up is None:
        return standing, None
    seen = Sighting(observation.reason.state.value, observation.up, observation.at)
    confirmed, pending = standing.confirmed, standing.pending
    if confirmed is None or seen == confirmed:
        return replace(standing, confirmed=confirmed or seen, pending=None), None
    # A server that fails in a new way each time has still failed twice.
    if pending and (seen == pending or (confirmed.up and not seen.up and not pending.up)):
        return replace(standing, confirmed=replace(seen, at=pending.at), pending=None), confirmed
    return replace(standing, pending=seen), None


def state_details(left: Sighting, entered: Sighting, reading: Json) -> StateDetails:
    return {
        "from": left.state,
        "to": entered.state,
        "since": timestamp(entered.at / 1000),
        "reason": reading["reason"],
        "detail": reading["detail"],
        "proven": reading["proven"],
        "target_state": reading["target_state"],
    }


def with_revision(
    standing: Standing, revision: str | None, in_doubt: bool
) -> tuple[Standing, FromTo | None]:
    settled = replace(standing, revision=revision or standing.revision, doubted_revision=None)
    if settled.revision == standing.revision:
        return settled, None
    if in_doubt and revision != standing.doubted_revision:
        return replace(standing, doubted_revision=revision), None
    if not (standing.revision and revision):
        return settled, None
    return settled, {"from": standing.revision, "to": revision}
