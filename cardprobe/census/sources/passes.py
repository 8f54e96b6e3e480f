"""One pass over the registry's listing, and where the next one starts.

The watermark is made of the registry's times, so a wrong clock here loses no change.
"""

from dataclasses import dataclass, replace

from cardprobe.census.sources.registry import Page
from cardprobe.text import epoch_of, timestamp

OVERLAP_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Pass:
    source: str
    began: str
    """By our clock."""
    after: str | None = None
    """The watermark of the pass before. With none, everything is listed."""
    confirms_from: str | None = None
    """When the pass before began. An entry that has not been seen since is no longer listed."""
    cursor: str | None = None
    newest: str = ""
    ceiling: str | None = None
    """A time that the registry had reached at the first page."""

    @property
    def since(self) -> str | None:
        if self.after is None:
            return None
        return timestamp(epoch_of(self.after) - OVERLAP_SECONDS)

    @property
    def watermark(self) -> str | None:
        """Pages go by name, so an early one can change while later, newer ones are being read."""
        mark = min(self.newest, self.ceiling or "")
        return mark if mark > "2000" else None  # Go writes a time that was never set as year 1

    def past(self, page: Page) -> "Pass":
        newest = max([self.newest, *(row.updated_at or "" for row in page.rows)])
        ceiling = self.ceiling
        if ceiling is None:
            ceiling = page.sent_at or min(newest, self.began)
        return replace(self, cursor=page.cursor, newest=newest, ceiling=ceiling)

    def following(self, now: str) -> "Pass":
        mark = self.watermark
        return Pass(self.source, now, mark, self.began if mark else None, newest=mark or "")
