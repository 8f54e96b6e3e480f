"""A badge for a README. It holds only our own words."""

from fastapi import APIRouter, Response

from cardprobe.store.monitor.directory import Status
from cardprobe.text import printable
from cardprobe.web.service import records, words
from cardprobe.web.service.models import Listing
from cardprobe.web.service.rendering import xml
from cardprobe.web.service.site import ThisSite

router = APIRouter(include_in_schema=False)
_COLOURS = {"good": "#17683c", "bad": "#a82a22", "unsure": "#7d5200", "plain": "#59616f"}
_LETTER_WIDTH = 6.4


@router.get("/badge/{key}.svg")
def badge(site: ThisSite, key: str) -> Response:
    with site.reading() as ledger:
        shown = records.listing(ledger, records.row_of(ledger, key))
    text, tone = printable(words.label(shown), 40), words.tone(shown)
    if isinstance(shown, Listing) and shown.unconfirmed and shown.status != Status.STALE:
        text, tone = f"{text} (unconfirmed)", "unsure"
    width = round(len(text) * _LETTER_WIDTH)
    return xml(site, "badge.svg", "image/svg+xml", text=text, width=width, colour=_COLOURS[tone])
