"""The query parameters that routes share, with their limits."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from cardprobe.monitor.schedule import TIERS
from cardprobe.protocol.states import State
from cardprobe.store.monitor.directory import Status
from cardprobe.store.monitor.directory_listings import SORTS, Filter
from cardprobe.text import printable

MAX_SEQ = 2**53 - 1


def bad_parameters(faults: Iterable[Mapping[str, Any]]) -> str:
    named = (f"{''.join(map(str, fault['loc'][-1:]))}: {fault['msg']}" for fault in faults)
    return printable(f"Bad parameter {'; '.join(named)}.", 500)


def _without_nul(value: Any) -> Any:
    if "\0" in str(value):
        raise ValueError("it holds a NUL")
    return value


Text = Annotated[str, Field(max_length=2000), BeforeValidator(_without_nul)]


class Lenient(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends the fields that were left empty too."""
        return {name: value for name, value in given.items() if value != ""}


class _Strict(Lenient):
    """A misspelt filter must not give everything as if it had matched."""

    model_config = ConfigDict(extra="forbid")


class Paging(_Strict):
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(50, ge=1, le=200)

    @property
    def window(self) -> tuple[int, int]:
        """The limit and the offset."""
        return self.per_page, (self.page - 1) * self.per_page


class Search(Paging):
    q: Text | None = None
    """Literal text in the URL, the server's name or a domain, in any case."""
    status: Status | None = None
    state: State | None = None
    """Of the latest probe, however old."""
    revision: Text | None = None
    tier: int | None = None
    vantage: Text | None = None
    """Of the latest probe."""
    sort: Literal[SORTS] = "url"  # type: ignore[valid-type]

    @field_validator("tier")
    @classmethod
    def _is_a_tier(cls, tier: int | None) -> int | None:
        if tier is not None and tier not in TIERS:
            raise ValueError(f"it must be one of {', '.join(map(str, TIERS))}")
        return tier

    @property
    def filter(self) -> Filter:
        return Filter(self.q, self.status, self.state, self.revision, self.tier, self.vantage)


class PageSearch(Search):
    """Other sites add their own parameters to a link."""

    model_config = ConfigDict(extra="ignore")


class Cursor(_Strict):
    after: int = Field(0, ge=0, le=MAX_SEQ)
    """The last `seq` that you have."""
    limit: int = Field(200, ge=1, le=1000)


PagingQuery = Annotated[Paging, Query()]
CursorQuery = Annotated[Cursor, Query()]
