"""For those who are probed: what is sent, and how to dispute a record."""

import re
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from cardprobe.core.urls import target_of
from cardprobe.monitor.notice import notice, operator_contact
from cardprobe.serve import records
from cardprobe.serve.census import answers
from cardprobe.serve.rendering import page
from cardprobe.serve.site import ThisSite

router = APIRouter(include_in_schema=False)
_MAIL = re.compile(r"(?:mailto:)?([\w.+'-]+@[\w-]+(?:\.[\w-]+)+)", re.IGNORECASE)


@router.get("/probe.txt")
def probe_notice(request: Request, site: ThisSite) -> Response:
    return PlainTextResponse(notice(site.config, site.address(request)))


@router.get("/dispute")
def dispute(request: Request, site: ThisSite, endpoint: str = "", server: str = "") -> Response:
    url = None
    name = answers.card(site, server)["name"] if server else None
    if endpoint:
        with site.reading() as ledger:
            url = records.row_of(ledger, endpoint)["url"]
    contact = operator_contact(site.config, site.address(request))
    link = contact and _link(contact, name or url)
    return page(site, "dispute.html", contact=contact, link=link, key=endpoint, url=url, name=name)


def _link(contact: str, about: str | None) -> str | None:
    if mail := _MAIL.fullmatch(contact):
        subject = f"Dispute: {about}" if about else "Dispute"
        return f"mailto:{quote(mail[1], '@')}?subject={quote(subject, '')}"
    return contact if target_of(contact) else None
