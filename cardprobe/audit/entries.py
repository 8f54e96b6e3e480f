"""The log's entries as a directory serves them."""

from typing_extensions import TypedDict  # before Python 3.12, pydantic can't read typing's


class PartOpening(TypedDict):
    """`digest` is the HMAC-SHA256 of the part's canonical JSON, keyed by `salt`. Both are base64.

    `salt` is null unless the part is served as it was logged. `masked` says that it held a mask.
    """

    digest: str
    masked: bool
    salt: str | None


class Opening(TypedDict):
    """What ties a leaf to the event with this `seq`, or to the correction with this name.

    `revised` names the parts that are published differently now, though the record is unchanged.
    `withheld` names the exchanges that are left out, since their URL has opted out.
    `untyped` names the fields of an imported event that the API's types leave out or alter.
    """

    seq: int | None
    correction: str | None
    parts: dict[str, PartOpening]
    revised: list[str]
    withheld: list[str]
    untyped: list[str]


class Entry(TypedDict):
    """The tree hashes `leaf` as UTF-8. An erasure has no opening, nor has what an opt-out hides."""

    index: int
    leaf: str
    opening: Opening | None
