"""The page that the User-Agent should link to, built from the running settings."""

from cardprobe.cards.discovery import MAX_CATALOG_FETCHES, OAUTH_PATH, Places
from cardprobe.core.http import FIRST_ADDRESS_CAP
from cardprobe.core.masking import mask_secrets
from cardprobe.core.text import duration
from cardprobe.core.urls import target_of
from cardprobe.engine.config import Config
from cardprobe.engine.politeness.optout import DNS_LABEL
from cardprobe.engine.politeness.robots import TOKEN
from cardprobe.monitor.schedule import BUDGET, TIERS
from cardprobe.protocol import oauth, requests, tools
from cardprobe.protocol.revisions import HANDSHAKE, MODERN
from cardprobe.rule.request import PROTOCOL_VERSION

_OWN_PAGES = ("", "/dispute")


def operator_contact(config: Config, directory: str | None = None) -> str | None:
    """Returns where a person can be reached, which is never the notice or a page that leads to it.

    `directory` is the public address of `serve`.
    """
    given = filter(None, (config.operator_contact, config.contact))
    return next((mask_secrets(each) for each in given if not _is_ours(each, directory)), None)


def contact_warning(config: Config, directory: str | None = None) -> str | None:
    """Returns what to tell an operator whose pages give no way to reach a person."""
    if operator_contact(config, directory):
        return None
    if not (config.contact or config.operator_contact):
        return "set CARDPROBE_CONTACT, or nobody can reach you to dispute a record or opt out"
    return (
        "the contact leads back to cardprobe's own pages, so nobody can reach you to dispute a "
        "record or opt out: set CARDPROBE_OPERATOR_CONTACT to an e-mail address or a form"
    )


def _is_ours(contact: str, directory: str | None) -> bool:
    contact = contact.removeprefix("+")  # as a User-Agent writes it
    if (page := target_of(contact if "://" in contact else f"https://{contact}")) is None:
        return False
    if page.bare_path.endswith("/probe.txt"):
        return True
    home = target_of(directory or "")
    if home is None or ("@" in contact and "://" not in contact):
        return False
    same_site = page.origin.partition(":")[2] == home.origin.partition(":")[2]
    return same_site and page.bare_path in (home.bare_path + path for path in _OWN_PAGES)


def notice(config: Config, directory: str | None = None) -> str:
    contact = operator_contact(config, directory) or "(the operator has given no contact)"
    tiers = f"{', '.join(map(str, TIERS[:-1]))} or {TIERS[-1]}"
    card_paths = "\n".join(f"    {path}" for path in Places.ALL.paths)
    longest = config.download_timeout * requests.PATIENCE
    study_reads = "also reads" if config.robotstxt_obey else "does not read"
    return f"""\
About this probe
================

You may have seen this User-Agent in your logs:

    {mask_secrets(config.user_agent)}

It is cardprobe. It checks whether an MCP server stands at an address that a
public server card or list names. It is run by: {contact}

What it sends
-------------

A status check of one endpoint sends, in this order and only as needed:

  - a DNS query for the TXT record at {DNS_LABEL}.<host>, and GET /robots.txt;
  - POST server/discover (revision {MODERN}; once more if it failed and you
    speak nothing else);
  - POST initialize (revision {HANDSHAKE[0]}; once more if you name another),
    then notifications/initialized;
  - POST tools/list, for up to {tools.MAX_PAGES} pages;
  - DELETE, to end each session that you opened for it;
  - GET of the endpoint as an event stream, if the POSTs were refused, and
    then the same handshake and list at the URL that the stream names;
  - up to {oauth.MAX_GETS} GETs of OAuth metadata, if you ask for a login
    ({oauth.MAX_GETS_WHEN_WATCHING} in each check of an endpoint that is being monitored);
  - the same at the target of a 307 or 308 on the same origin.

A search for a site's card reads the TXT record and robots.txt, and then GETs,
only as needed:

{card_paths}

It follows their redirects and up to {MAX_CATALOG_FETCHES} links of your catalogs. If it finds a
card, it also GETs {OAUTH_PATH}. If it finds none,
a study may make a status check of /mcp on your site, and of / and /mcp on the
host "mcp." under it.

A study sends one POST initialize (revision {PROTOCOL_VERSION}) to each endpoint. If
nothing answers, it sends one more, at least {duration(config.retry_seconds)} later.

To test its own network, it may open a TLS connection to a host that has
answered, and close it without a request.

It never calls a tool, and never sends credentials, cookies or an Origin.
The one exception is a secret that you yourself hand to `cardprobe check`.

How often
---------

A study or a status run checks each endpoint once. A watched endpoint is checked
every {tiers} minutes, and a minute after its state seems to change. That is
stretched as needed to stay under {BUDGET} requests in any 24 hours. A watch skips
the steps that did not work with you, and tries them again once a day.

It holds one conversation with a host at a time, {config.host_delay:g} s apart, and at most
{min(FIRST_ADDRESS_CAP, config.address_cap)} with one address. A busy address may get up to
{config.address_cap}, for as long as its replies stay quick and none is a 429 or 503.
It honours Retry-After, and gives up on a request after {config.download_timeout:g} s.
A status check waits {longest:g} s for initialize, tools/list and a second discovery.

How to stop it
--------------

Any one of these is enough.

1. Write to {contact} with your domain or URL.
2. Publish a DNS record:

       {DNS_LABEL}.<your host>.  TXT  "optout"

3. Add this to robots.txt:

       User-agent: {TOKEN}
       Disallow: /

A status check reads both before it first contacts a host, and daily after.
The study {study_reads} them, and always keeps to the list that all three feed.
An endpoint on that list is not contacted again, and is shown only as opted out.

How to dispute a record
-----------------------

Write to {contact} with the URL and the time. A study keeps the
exchange behind every record, and a watch keeps the latest and the one behind
each change of state. A correction is published beside the original record.
"""
