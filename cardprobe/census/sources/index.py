"""A package index, and what its silence about a package proves."""

from dataclasses import dataclass
from enum import Enum, auto

from cardprobe.census.sources.asking import Unknown, unexpected
from cardprobe.jsontext import Json
from cardprobe.wire import Reply


class Found(Enum):
    IN_SETTING = auto()
    BUILT_IN = auto()
    MIRROR = auto()


@dataclass(frozen=True, slots=True)
class Index:
    url: str
    found: Found
    setting: str

    def missing(self, reply: Reply) -> Json:
        """Of a 404."""
        self.vouch_for_absence("package")
        if reply.is_page or reply.truncated:
            raise unexpected(reply)
        return {"exists": False}

    def vouch_for_absence(self, what: str) -> None:
        if self.found == Found.MIRROR:
            cure = f"name the index in {self.setting} to rely on it"
            raise Unknown(f"a mirror lacks the {what}, which proves nothing; {cure}", lasting=True)
