"""Every kind of finding that `check` adds to those of `lint`. docs/check.md lists the same."""

from cardprobe.cards.finding import Severity
from cardprobe.cards.lint.kinds import Kind

KINDS: dict[str, Kind] = {}
DOUBTS: set[str] = set()
"""The ids that mean "could not tell", unless the finding is only a note."""

_ERROR, _WARNING, _NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE
_DISCOVERY = "MCP server card discovery (SEP-2127)"
_TRANSPORTS = "MCP specification, transports"
_AUTHORIZATION = "MCP specification, authorization"
_ROBOTS = "robots.txt (RFC 9309) and cardprobe's opt-outs"
_LIMITS = "cardprobe's limits"


def _kind(name: str, severity: Severity, source: str, meaning: str, fix: str) -> Kind:
    KINDS[name] = Kind(name, severity, source, fix, meaning)
    return KINDS[name]


def _doubt(name: str, source: str, meaning: str, fix: str) -> Kind:
    DOUBTS.add(name)
    return _kind(name, _WARNING, source, meaning, fix)


NO_CARD = _kind(
    "no-card",
    _WARNING,
    _DISCOVERY,
    "The site publishes no card.",
    "You need a card only if you run an MCP server. If you do, publish one at "
    "/.well-known/mcp/server-card.json, or give check the server's own URL.",
)
HTML_SHELL = _kind(
    "html-shell",
    _ERROR,
    _DISCOVERY,
    "A web page is served with status 200 where a card belongs.",
    "Serve the card there as a JSON file, ahead of the rule that sends unknown paths to your "
    "app. If you run no MCP server you need no card: answer 404 under /.well-known/.",
)
NOT_A_CARD = _kind(
    "not-a-card",
    _WARNING,
    _DISCOVERY,
    "Something else is served with status 200 where a card belongs.",
    "Serve a card there (JSON with the server's name and address), or answer 404.",
)
CARD_MISSING = _kind(
    "card-missing",
    _ERROR,
    _DISCOVERY,
    "No card is at a URL that you gave, or that the catalog lists.",
    "Publish the card there, or correct the address.",
)
CARD_SERVED_AS_HTML = _kind(
    "card-served-as-html",
    _ERROR,
    _DISCOVERY,
    "A card has an HTML content type.",
    "Send it with Content-Type: application/mcp-server-card+json.",
)
CONTENT_TYPE = _kind(
    "content-type",
    _WARNING,
    _DISCOVERY,
    "A card's content type is not JSON.",
    "Send it with Content-Type: application/mcp-server-card+json.",
)
CORS = _kind(
    "cors",
    _WARNING,
    _DISCOVERY,
    "A card came without `Access-Control-Allow-Origin: *`.",
    "Send the header Access-Control-Allow-Origin: * with the card.",
)
CACHING = _kind(
    "caching",
    _NOTE,
    _DISCOVERY,
    "A card has neither `Cache-Control` nor `ETag`.",
    "Send Cache-Control: public, max-age=3600 with the card.",
)
CARD_OVER_HTTP = _kind(
    "card-over-http",
    _WARNING,
    _DISCOVERY,
    "A card is served without HTTPS.",
    "Serve the card over HTTPS.",
)
ROBOTS_DISALLOW = _kind(
    "robots-disallow",
    _WARNING,
    _ROBOTS,
    "robots.txt disallows a card or endpoint for every robot.",
    "If directories should list your server, add an Allow line for this path to robots.txt.",
)
CARD_BEHIND_LOGIN = _doubt(
    "card-behind-login",
    _DISCOVERY,
    "A login stands in front of the card.",
    "Let anyone read the card without signing in. The server itself can stay locked.",
)
CARD_UNREACHABLE = _doubt(
    "card-unreachable",
    _DISCOVERY,
    "A place where a card belongs could not be read.",
    "Try again, and look in the site's log for this request.",
)
BOT_CHALLENGE = _doubt(
    "bot-challenge",
    _TRANSPORTS,
    "A bot filter answered in place of the card or endpoint.",
    "Exempt this path from the bot protection of your CDN or firewall: agents can't solve "
    "challenges.",
)
FORBIDDEN = _doubt(
    "forbidden",
    _TRANSPORTS,
    "A 403 with no way to sign in, as from a User-Agent filter.",
    "If a firewall filters by User-Agent or address, exempt this path. If a sign-in is "
    "needed, answer 401 with a WWW-Authenticate header.",
)
OPTED_OUT = _doubt(
    "opted-out",
    _ROBOTS,
    "A DNS record, robots.txt or the opt-out list tells cardprobe to stay away.",
    "To be checked, remove what opts out: the TXT record at _cardprobe.<host>, the cardprobe "
    "group in robots.txt, or the entry in `cardprobe optout list`.",
)
PRIVATE_ADDRESS = _doubt(
    "private-address",
    _LIMITS,
    "The address is private, and was not asked.",
    "To check a server on your own machine or network, set CARDPROBE_ALLOW_PRIVATE=1.",
)
ENDPOINT_DOWN = _kind(
    "endpoint-down",
    _ERROR,
    _TRANSPORTS,
    "An endpoint does not answer, or answers 5xx.",
    "Start the server, or correct its address.",
)
ENDPOINT_NOT_MCP = _kind(
    "endpoint-not-mcp",
    _ERROR,
    _TRANSPORTS,
    "An endpoint answers, but not as an MCP server.",
    "Use the exact URL at which your MCP server listens, which often ends in /mcp.",
)
ENDPOINT_BROKEN = _kind(
    "endpoint-broken",
    _ERROR,
    _TRANSPORTS,
    "An MCP server is there, but a conforming client fails.",
    "Look in the server's log for this request, and update its MCP library.",
)
ENDPOINT_MOVED = _kind(
    "endpoint-moved",
    _WARNING,
    _TRANSPORTS,
    "An endpoint redirects. An error if it leads nowhere, or to another redirect.",
    "Publish the server's final address: not every agent follows a redirect.",
)
ENDPOINT_UNKNOWN = _doubt(
    "endpoint-unknown",
    _TRANSPORTS,
    "The probe learned nothing of an endpoint.",
    "Run the check again.",
)
LEGACY_SSE = _kind(
    "legacy-sse",
    _WARNING,
    _TRANSPORTS,
    "An endpoint speaks only the deprecated HTTP+SSE transport.",
    "Turn on Streamable HTTP in your MCP library, and publish that address.",
)
TOOLS_LIST_FAILED = _kind(
    "tools-list-failed",
    _WARNING,
    _TRANSPORTS,
    "A server says that it has tools, but does not list them.",
    "Look in the server's log for the tools/list request.",
)
UNPROVEN_GATE = _kind(
    "unproven-gate",
    _WARNING,
    _AUTHORIZATION,
    "An endpoint is locked, and nothing shows that MCP is behind the lock.",
    "If agents should sign in by themselves, publish OAuth metadata at "
    '/.well-known/oauth-protected-resource, with this endpoint\'s URL as its "resource".',
)
OAUTH_RESOURCE = _kind(
    "oauth-resource",
    _WARNING,
    _AUTHORIZATION,
    "The resource metadata is missing, names another URL, or lists no authorization server.",
    'Serve JSON there with "resource" set to the endpoint\'s exact URL, and your sign-in '
    'service in "authorization_servers".',
)
OAUTH_SERVER = _kind(
    "oauth-server",
    _WARNING,
    _AUTHORIZATION,
    "The authorization server's metadata is missing, or names another issuer.",
    'Put your sign-in service\'s issuer URL in "authorization_servers", exactly as its own '
    "metadata spells it.",
)
OAUTH_UNCHECKED = _kind(
    "oauth-unchecked",
    _NOTE,
    _AUTHORIZATION,
    "OAuth metadata could not be read, which does not show that it is missing.",
    "Serve it to anyone at that very URL, with no redirect or bot filter.",
)
VERSION_MISMATCH = _kind(
    "version-mismatch",
    _WARNING,
    _DISCOVERY,
    "The card and the server give different versions.",
    "Make the two agree, best by generating the card when you deploy the server.",
)
TRANSPORT_MISMATCH = _kind(
    "transport-mismatch",
    _WARNING,
    _DISCOVERY,
    "The card names another transport than the server speaks.",
    "Name the server's transport in the card.",
)
REVISION_MISMATCH = _kind(
    "revision-mismatch",
    _WARNING,
    _DISCOVERY,
    "The card claims a newer revision of MCP than the server speaks.",
    "Remove that revision from the card, or update the server's MCP library.",
)
TOOLS_MISMATCH = _kind(
    "tools-mismatch",
    _WARNING,
    _DISCOVERY,
    "The card lists tools that the server lacks.",
    "Update the card's list of tools, or remove it: agents ask the server.",
)
TOOLS_UNLISTED = _kind(
    "tools-unlisted",
    _NOTE,
    _DISCOVERY,
    "The server has tools that the card's list lacks.",
    "Update the card's list of tools, or remove it: agents ask the server.",
)
AUTH_MISMATCH = _kind(
    "auth-mismatch",
    _WARNING,
    _DISCOVERY,
    "The card and the server disagree on whether a sign-in is needed.",
    "Correct what the card says of authentication, or the server's lock.",
)
NAME_MISMATCH = _kind(
    "name-mismatch",
    _NOTE,
    _DISCOVERY,
    "The card and the server give different names.",
    "Nothing, unless the card points at the wrong server.",
)
NOTHING_TO_PROBE = _doubt(
    "nothing-to-probe",
    _LIMITS,
    "The card has no address that can be tried as it stands.",
    "Fill in the address, and run `cardprobe check` on that URL.",
)
TOO_MANY_ENDPOINTS = _doubt(
    "too-many-endpoints",
    _LIMITS,
    "The cards name more than 20 endpoints. The rest are not probed.",
    "Run `cardprobe check` on the URL of each of the others.",
)
STOPPED = _doubt(
    "stopped",
    _LIMITS,
    "The check was interrupted, or this machine lost its network.",
    "Run the check again.",
)
