"""The models that the API returns and the pages show. A released field is never removed."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from cardprobe.clients.kinds import Result
from cardprobe.monitor.events import Event, Time
from cardprobe.monitor.figures import Period, Sums
from cardprobe.serve.directory.snapshot import Status

Item = TypeVar("Item")


class Model(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Problem(Model):
    detail: str


class Page(Model, Generic[Item]):
    items: list[Item]
    total: int
    page: int
    per_page: int


class OptedOut(Model):
    """All that is said of an endpoint that opted out."""

    id: str
    url: str
    status: Literal[Status.OPTED_OUT] = Status.OPTED_OUT


class CrowdedHost(Model):
    """A host gets one probe at a time, and this one has too many endpoints to keep their tier."""

    endpoints: int
    """How many are watched on the host."""
    interval_seconds: int
    """The mean time between this endpoint's probes that can be expected."""
    measured: bool
    """False if it rests on a usual length of conversation, as before the host's first probe."""


class Listing(Model):
    id: str
    """Made from the URL, so it is the same in every ledger."""
    url: str
    status: Status
    server_name: str | None
    """The last that the server gave."""
    domains: list[str]
    """Those whose cards name it."""
    state: str | None
    """Of the latest probe, however old."""
    reason: str | None
    target_state: str | None
    """Where `moved` led, if the target was probed."""
    target_reason: str | None
    """Why the target is in that state."""
    up: bool | None
    """Whether the latest probe met a door. Null if it learned nothing."""
    proven: bool | None
    """Of a gate, or a redirect to one: whether OAuth metadata names it."""
    unconfirmed: bool
    """The state has changed, and was seen only once."""
    since: Time | None
    """When this state began. Null unless it is the confirmed one."""
    probed_at: Time | None
    vantage: str | None
    latency_ms: int | None
    """Of the latest probe, if it met a door and is not stale."""
    revision: str | None
    """Null behind a gate."""
    tier: int | None
    """Minutes. Null if this ledger does not watch it."""
    crowded_host: CrowdedHost | None
    """Null if its host keeps the schedule."""
    retired_at: Time | None
    """When the last live entry of the registry stopped naming it. Null unless it is `retired`."""
    retired_because: str | None
    """`entry_deleted` or `remote_moved`."""
    last_30d: Period
    """Today and the 29 UTC days before. It has no latency."""
    strip: dict[int, Period] = Field(exclude=True)


class Figures(Model):
    vantage: str
    measured_interval_seconds: int | None
    last_24h: Period
    last_7d: Period
    last_30d: Period


class OAuth(Model):
    """Each `resolves` is null where the probe could not tell."""

    schemes: list[str] = []
    resource_metadata: str | None = None
    resource_resolves: bool | None = None
    resource_match: str | None = None
    authorization_server: str | None = None
    server_resolves: bool | None = None


class Tools(Model):
    """As last seen, which may be before the latest probe."""

    items: list[dict[str, Any]]
    whole: bool
    digest: str | None
    """Null if the list is not whole."""


class Exchange(Model):
    step: str
    method: str
    url: str
    at: Time
    sent_headers: dict[str, str]
    sent: dict[str, Any] | None
    status: int | None
    failure: str | None
    detail: str
    elapsed_ms: int
    headers: dict[str, str]
    body: str
    truncated: bool
    trace: dict[str, str | int | bool | None] | None = None
    """The DNS outcome, the address connected to, and when each phase ended."""


class Defect(Model):
    """Something that some client refuses, or that harms its user."""

    id: str
    kind: str
    step: str
    tool: str | None
    pointer: str | None
    """A JSON pointer into the reply to that step."""
    message: str
    source: str
    fix: str


class ClientVerdict(Model):
    result: Result
    defects: list[str]


class Judgement(Model):
    defects: list[Defect] | None = None
    """Of the latest probe. This and `clients` are null if it was made by an older release."""
    clients: dict[str, ClientVerdict] | None = None
    """By the client's id. The SDKs' rules are measured. The products' are documented, not run."""


class Endpoint(Judgement, Listing):
    detail: str | None
    target_detail: str | None
    location: str | None
    """Where a redirect points."""
    transport: str | None
    server_version: str | None
    certificate_expires: Time | None
    """Of the certificate that the latest probe was shown."""
    planned_interval_seconds: int | None
    """The tier, stretched if the daily budget of requests needs it."""
    measured_interval_seconds: int | None
    """The median gap between the probes of the last 24 hours, from one vantage."""
    last_24h: Period
    last_7d: Period
    vantages: list[Figures]
    oauth: OAuth | None
    tools: Tools | None
    exchanges: list[Exchange]
    """Of the latest probe."""


class Observation(Model):
    id: str
    """What `cardprobe correct` takes."""
    at: Time
    vantage: str
    state: str
    reason: str
    up: bool | None
    proven: bool | None
    """False for an unproven gate or a redirect to one, and true for a proven gate."""
    latency_ms: int | None


class Correction(Model):
    """It changes no figure."""

    made_at: Time
    state: str | None
    """What the reading should have been."""
    note: str
    observation: Observation
    """The original, as recorded."""


@dataclass(frozen=True)
class Day(Sums):
    """One UTC day from one vantage. Uptime is up_weight / (up_weight + down_weight)."""

    day: date
    vantage: str


class Events(Model):
    items: list[Annotated[Event, Field(discriminator="kind")]]
    """With the fields of `cardprobe watch --json`."""
    next_after: int
    """The `after` of the next request. There is no more for now once it stays the same."""
