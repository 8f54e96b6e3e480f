"""The parameters of the routes and the arguments of the MCP tools, with their limits."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator
from starlette.convertors import PathConvertor, register_url_convertor

from cardprobe.census.matching import MAX_QUERY_LENGTH
from cardprobe.census.policies import POLICIES
from cardprobe.core.masking import mask_url
from cardprobe.core.text import printable
from cardprobe.monitor.schedule import TIERS
from cardprobe.protocol.states import State
from cardprobe.serve.directory.listings import FILTERS, SORTS
from cardprobe.serve.directory.snapshot import Status, Up
from cardprobe.serve.models import Model

MAX_SEQ = 2**53 - 1

_MOST_FAULTS = 5
# By the validator's type of error.
_RULES = {
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "it must be true or false"),
    **dict.fromkeys(("string_type", "string_unicode"), "it must be text"),
    **dict.fromkeys(("enum", "literal_error"), "it must be {expected}"),
    "int_parsing_size": "it has too many digits",
    "greater_than_equal": "it must be at least {ge}",
    "less_than_equal": "it must be at most {le}",
    "string_too_long": "it must have at most {max_length} characters",
    "missing": "it must be given",
    "extra_forbidden": "there is no parameter of that name here",
    "value_error": "{error}",
}


def bad_parameters(faults: Iterable[Mapping[str, Any]]) -> str:
    """Returns a sentence for each of the first few faults that the validator found."""
    sentences = []
    for fault in islice(faults, _MOST_FAULTS):
        name = printable("".join(map(str, fault["loc"][-1:])), 60)
        limits = {key: _limit(value) for key, value in fault.get("ctx", {}).items()}
        rule = _RULES.get(fault["type"], "its value can't be used").format_map(limits)
        sentences.append(f"Bad parameter {name}: {rule}.")
    return " ".join(sentences)


def _limit(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value).replace("'", "")


def _without_nul(value: Any) -> Any:
    if "\0" in str(value):
        raise ValueError("it must not hold a NUL character")
    return value


Text = Annotated[str, Field(max_length=2000), BeforeValidator(_without_nul)]


class ExactQuery(Model):
    # A misspelt filter must not match everything, nor a misspelt `policy` get the mildest one.
    model_config = ConfigDict(extra="forbid")


class FormQuery(ExactQuery):
    model_config = ConfigDict(str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drops the fields that a form sends empty."""
        return {name: value for name, value in given.items() if value != ""}


class Paging(FormQuery):
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(50, ge=1, le=200)

    @property
    def window(self) -> tuple[int, int]:
        """The limit and the offset."""
        return self.per_page, (self.page - 1) * self.per_page


class Search(Paging):
    q: Text | None = None
    """Text in the URL, the server's name or a domain, in any case. It may be a pasted URL."""
    up: Up | None = None
    """`false` is every endpoint that was lately seen not to work, whatever its status."""
    status: Status | None = None
    state: State | None = None
    """Of the latest probe, however old."""
    revision: Text | None = None
    tier: int | None = None
    vantage: Text | None = None
    """Of the latest probe."""
    sort: Literal[SORTS] = "url"  # type: ignore[valid-type]

    @field_validator("q")
    @classmethod
    def _without_secrets(cls, q: str | None) -> str | None:
        """A pasted URL is masked as the listed ones are, so it finds them whatever its key."""
        return mask_url(q) if q and "://" in q else q

    @field_validator("up", mode="before")
    @classmethod
    def _as_any_boolean(cls, up: Any) -> Any:
        return {"1": Up.TRUE, "0": Up.FALSE}.get(up, str(up).lower())

    @field_validator("tier")
    @classmethod
    def _is_a_tier(cls, tier: int | None) -> int | None:
        if tier is not None and tier not in TIERS:
            raise ValueError(f"it must be one of {', '.join(map(str, TIERS))}")
        return tier

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=FILTERS, exclude_none=True)


class PageSearch(Search):
    """A search that ignores unknown parameters, which other sites add to links."""

    model_config = ConfigDict(extra="ignore")


class PageNumber(FormQuery):
    model_config = ConfigDict(extra="ignore")

    page: int = Field(1, ge=1, le=1_000_000)


class Cursor(FormQuery):
    after: int = Field(0, ge=0, le=MAX_SEQ)
    """The last `seq` that you have."""
    limit: int = Field(200, ge=1, le=1000)


PagingQuery = Annotated[Paging, Query()]
CursorQuery = Annotated[Cursor, Query()]


class _WholeName(PathConvertor):
    regex = "(?s:.*)"  # the stock one drops a final newline, and so would answer for another name


register_url_convertor("whole", _WholeName())
NAME = "{name:whole}"


class PolicyChoice(ExactQuery):
    policy: str | None = Field(None, examples=list(POLICIES))
    """A name from the list of policies. By default the one that it marks, as a rule baseline@1."""


class ServerSearch(PolicyChoice):
    q: str = Field(max_length=MAX_QUERY_LENGTH)
    """A name, namespace, URL, repository or package; or words, each of which must match."""
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(20, ge=1, le=50)


class SearchForm(PageNumber):
    q: str = ""
    policy: str | None = None


class RegistryQuery(FormQuery):
    model_config = ConfigDict(extra="ignore", str_strip_whitespace=False)  # as the registry does

    cursor: Text = ""
    limit: int = Field(30, ge=1, le=100)
    search: Text = ""
    updated_since: str = ""
    version: str = ""
    include_deleted: bool | None = None
