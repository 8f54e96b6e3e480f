"""What can be asked of the census: the parameters of the routes, and the arguments of the tools."""

from pydantic import ConfigDict, Field
from starlette.convertors import PathConvertor, register_url_convertor

from cardprobe.census.matching import MAX_QUERY_LENGTH
from cardprobe.census.policies import DEFAULT_POLICY, POLICIES
from cardprobe.web.service.models import Model
from cardprobe.web.service.queries import Lenient


class _WholeName(PathConvertor):
    regex = "(?s:.*)"  # the stock one drops a final newline, and so would answer for another name


register_url_convertor("whole", _WholeName())
NAME = "{name:whole}"


class Question(Model):
    # A misspelt or blank `policy` must not be answered under the mildest one.
    model_config = ConfigDict(extra="forbid")


class ServerSearch(Question):
    q: str = Field(max_length=MAX_QUERY_LENGTH)
    """A brand, a domain or keywords. Each word must match; from three letters, as a prefix."""
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(20, ge=1, le=50)


class SearchForm(Lenient):
    q: str = ""
    page: int = Field(1, ge=1, le=1_000_000)


class PolicyChoice(Question):
    policy: str = Field(DEFAULT_POLICY, examples=list(POLICIES))
    """The name of a built-in policy."""
