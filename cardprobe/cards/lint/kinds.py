"""Every kind of finding that `lint` can make. docs/lint.md lists the same."""

from dataclasses import dataclass

from cardprobe.cards.finding import Finding, Severity


@dataclass(frozen=True, slots=True)
class Kind:
    id: str
    severity: Severity
    source: str
    fix: str
    meaning: str

    def finding(
        self,
        message: str,
        where: str,
        *,
        severity: Severity | None = None,
        fix: str | None = None,
        curl: str | None = None,
    ) -> Finding:
        return Finding(
            self.id, severity or self.severity, message, where, self.source, fix or self.fix, curl
        )


WHOLE_CARD = "$"
"""The `where` of a finding that is about no one place."""

KINDS: dict[str, Kind] = {}

_ERROR, _WARNING, _NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE
_JSON = "JSON (RFC 8259)"
_SCHEMA = "MCP server card schema (SEP-2127)"
_DISCOVERY = "MCP server card discovery (SEP-2127)"
_TRANSPORTS = "MCP specification, transports"
_A_REMOTE = '"remotes": [{"type": "streamable-http", "url": "https://YOUR-HOST/mcp"}]'


def _kind(name: str, severity: Severity, source: str, meaning: str, fix: str) -> Kind:
    KINDS[name] = Kind(name, severity, source, fix, meaning)
    return KINDS[name]


INVALID_JSON = _kind(
    "invalid-json",
    _ERROR,
    _JSON,
    "The file is empty or is not JSON.",
    'Correct the JSON there. Look for a missing comma or bracket, or quotes other than plain ".',
)
TRAILING_COMMA = _kind(
    "trailing-comma",
    _ERROR,
    _JSON,
    "A comma stands before a closing bracket.",
    "Remove the comma, and any others like it.",
)
COMMENT = _kind(
    "comment",
    _ERROR,
    _JSON,
    "The file holds a comment.",
    "Remove every comment.",
)
BYTE_ORDER_MARK = _kind(
    "byte-order-mark",
    _WARNING,
    _JSON,
    "The file begins with a byte order mark.",
    'Save the file as "UTF-8", not "UTF-8 with BOM".',
)
NOT_UTF8 = _kind(
    "not-utf8",
    _ERROR,
    _JSON,
    "The file is in another encoding than UTF-8.",
    "Save the file as UTF-8.",
)
HTML_PAGE = _kind(
    "html-page",
    _ERROR,
    _JSON,
    "The file is a web page.",
    "Publish the card as a JSON file. Many sites answer every unknown path with their home page.",
)
OVER_LIMIT = _kind(
    "over-limit",
    _ERROR,
    "cardprobe's limits",
    "The card is over 4 MiB, 100 levels or 1,000 endpoints.",
    "Make the card smaller. It needs only to name the server and give its address.",
)
NO_ENDPOINT = _kind(
    "no-endpoint",
    _ERROR,
    _DISCOVERY,
    "The card gives no HTTP address to connect to.",
    f"Add your server's address: {_A_REMOTE}. A site that runs no MCP server needs no card.",
)
STDIO_ONLY = _kind(
    "stdio-only",
    _ERROR,
    _DISCOVERY,
    "The card offers only a program to run locally.",
    f"If you host the server too, add {_A_REMOTE}. If not, list it in the MCP registry instead.",
)
WEBMCP_ONLY = _kind(
    "webmcp-only",
    _ERROR,
    _DISCOVERY,
    "The card offers only tools inside a web page.",
    f"If you host a server too, add {_A_REMOTE}. If not, remove the card: WebMCP needs none.",
)
NOT_LIVE = _kind(
    "not-live",
    _ERROR,
    _DISCOVERY,
    "The card says that its server is not running.",
    "Take the card down until the server runs. If it does run, update the card to say so.",
)
PRIVATE_ENDPOINT = _kind(
    "private-endpoint",
    _ERROR,
    _DISCOVERY,
    "An address works only on one machine or network.",
    "Give the server's public address. To try a local server, set CARDPROBE_ALLOW_PRIVATE=1.",
)
PLACEHOLDER_ENDPOINT = _kind(
    "placeholder-endpoint",
    _ERROR,
    _DISCOVERY,
    "An address is sample text.",
    "Replace it with your server's real address.",
)
MALFORMED_ENDPOINT = _kind(
    "malformed-endpoint",
    _ERROR,
    "URLs (RFC 3986)",
    "An address is not a URL.",
    "Write the whole address, beginning with https:// and with no spaces.",
)
UNFILLED_TEMPLATE = _kind(
    "unfilled-template",
    _ERROR,
    _SCHEMA,
    "An address has a blank that the card neither fills nor explains.",
    'Write the real address, or describe each blank under "variables" beside it.',
)
NEEDS_USER_INPUT = _kind(
    "needs-user-input",
    _NOTE,
    _SCHEMA,
    "An address has a declared variable that each user fills in.",
    'If one value suits most people, give it as the variable\'s "default".',
)
PLAIN_HTTP = _kind(
    "plain-http",
    _WARNING,
    _DISCOVERY,
    "An address is not encrypted.",
    "Serve it over HTTPS, and write https:// in the card.",
)
WEBSOCKET = _kind(
    "websocket",
    _NOTE,
    _TRANSPORTS,
    "An address is a WebSocket.",
    "Keep it only beside an https:// address.",
)
UNRESOLVED_ENDPOINT = _kind(
    "unresolved-endpoint",
    _NOTE,
    "URLs (RFC 3986)",
    "An address is relative, and the card's own URL is not known.",
    "Pass --url with the address at which the card is published.",
)
HOST_FROM_FILE_NAME = _kind(
    "host-from-file-name",
    _NOTE,
    "URLs (RFC 3986)",
    "An address is relative, and its host was taken from the file's name.",
    "If the card is published elsewhere, pass --url with its address.",
)
SECRET = _kind(
    "secret",
    _WARNING,
    _DISCOVERY,
    "An address, header or variable holds what looks like a password or key.",
    "Remove it, and revoke it if the card was ever published. Let each user supply their own.",
)
OLDER_FORMAT = _kind(
    "older-format",
    _WARNING,
    _SCHEMA,
    "The card is not in the current format. One finding lists all that it lacks.",
    "`cardprobe lint --fix FILE` prints a card that old and new clients both accept.",
)
SCHEMA_URL = _kind(
    "schema-url",
    _WARNING,
    _SCHEMA,
    "`$schema` is missing or is not the current one.",
    'Set "$schema" to "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json".',
)
SCHEMA_NAME = _kind(
    "schema-name",
    _WARNING,
    _SCHEMA,
    "`name` is not `namespace/server` in 3 to 200 characters.",
    'Use your domain backwards, a slash and a short name, such as "com.acme/shop". '
    'A display name goes in "title".',
)
SCHEMA_VERSION = _kind(
    "schema-version",
    _WARNING,
    _SCHEMA,
    "`version` is missing, a range, or over 255 characters.",
    'Give the server\'s exact version in quotes, such as "1.0.0".',
)
SCHEMA_DESCRIPTION = _kind(
    "schema-description",
    _WARNING,
    _SCHEMA,
    "`description` is not 1 to 100 characters.",
    "Say what the server does in 1 to 100 characters.",
)
SCHEMA_FIELD = _kind(
    "schema-field",
    _WARNING,
    _SCHEMA,
    "An optional field, such as `title`, `icons` or a remote's `headers`, has the wrong form.",
    "Correct the field, or remove it.",
)
SCHEMA_REMOTE = _kind(
    "schema-remote",
    _WARNING,
    _SCHEMA,
    "`remotes` lacks the endpoint, or an entry's `type` or `url` is wrong.",
    f"Write it as {_A_REMOTE}.",
)
CLASSIC_REFUSES = _kind(
    "classic-refuses",
    _NOTE,
    "the classic check",
    "Scanners that predate the standard skip the card.",
    "Optional: `cardprobe lint --fix FILE` adds what they look for.",
)
SEALED_MISSES = _kind(
    "sealed-misses",
    _NOTE,
    "the sealed rule",
    "The rule that studies use finds none of the card's endpoints.",
    'Give a whole https:// address in "remotes" or "url".',
)
