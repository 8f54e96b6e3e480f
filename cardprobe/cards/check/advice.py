"""In plain words, the cause and the fix for each way in which a URL can fail."""

from typing import NamedTuple

from cardprobe.cards.check import kinds
from cardprobe.cards.fetch import Answered
from cardprobe.protocol.states import Reason
from cardprobe.text import printable
from cardprobe.wire import Reply


class Advice(NamedTuple):
    cause: str
    """What follows the URL in a sentence."""
    fix: str | None = None
    """None where the kind's own fix fits."""

    def sentence(self, url: str, reply: Reply) -> str:
        detail = f"HTTP {reply.status}" if reply.status else printable(reply.detail, 160)
        # robots.txt is merely the first thing asked of a host that is down.
        if reply.failure != Reason.ROBOTS_UNAVAILABLE.value:
            detail = detail.removeprefix("robots.txt: ")
        return f"{url} {self.cause}" + (f" ({detail})." if detail else ".")


# A `Reason`, a `Failure` and an `Answered` that mean the same are the same string.
OWN_KINDS = {
    Reason.BOT_CHALLENGE.value: kinds.BOT_CHALLENGE,
    Reason.FORBIDDEN.value: kinds.FORBIDDEN,
    Reason.OPTED_OUT.value: kinds.OPTED_OUT,
    Reason.PRIVATE_ADDRESS.value: kinds.PRIVATE_ADDRESS,
    Answered.LOGIN.value: kinds.CARD_BEHIND_LOGIN,
}

NOT_ACCEPTABLE = Advice(
    "refuses the request as not acceptable, which may be a User-Agent filter or a firewall",
    "If it opens in your browser, exempt /.well-known/ from the filter, and serve the card "
    "whatever the Accept header says.",
)

ADVICE: dict[str, Advice] = {
    Reason.RESULT_UNDER_ERROR: Advice(
        "sends a good answer under an error status, so agents throw it away",
        "Send the answer with status 200.",
    ),
    Reason.HANDSHAKE_REFUSED: Advice("refuses an agent's opening request"),
    Reason.NOTIFICATION_REFUSED: Advice(
        "accepts an agent's opening request, then refuses the next one",
        "Answer notifications/initialized with 202. If several instances run, share their "
        "sessions or make the server stateless.",
    ),
    Reason.NO_COMMON_VERSION: Advice(
        "speaks no published revision of MCP",
        "Update the server's MCP library. A revision is a date, such as 2025-11-25.",
    ),
    Reason.MALFORMED_RESULT: Advice(
        "answers the opening request in a form that agents reject",
        'Repeat the request\'s "id" in the answer, and put "protocolVersion" in its result.',
    ),
    Reason.WRONG_HOST: Advice(
        "does not accept its own host name",
        "Add the public host name to the server's allowed hosts. MCP libraries often allow "
        "only localhost by default.",
    ),
    Reason.NOT_FOUND: Advice("has nothing at that path"),
    Reason.METHOD_NOT_ALLOWED: Advice(
        "does not accept POST, which is how agents talk to a server",
        "Route POST requests on this path to the MCP server. A static file host can't be one.",
    ),
    Reason.PAGE: Advice("answers with a web page, not as an MCP server"),
    Reason.BAD_JSON: Advice(
        "answers with broken JSON",
        "Look for what cuts the answer short, or prints other text into it.",
    ),
    Reason.BAD_ENCODING: Advice(
        "sends an answer that can't be decompressed",
        "Make the Content-Encoding header match the body. A proxy may have changed one of them.",
    ),
    Reason.OTHER_RPC: Advice("is a JSON-RPC service, but not an MCP server"),
    Reason.BARE_402: Advice(
        "asks for payment and gives no terms, as suspended hosting does",
        "Check the hosting account. If the server charges agents, send payment terms with the 402.",
    ),
    Reason.NOT_MCP: Advice("answers, but not as an MCP server"),
    Reason.DNS: Advice(
        "has a host name that does not resolve",
        "Correct the host name, or add a DNS record for it.",
    ),
    Reason.CONNECT: Advice(
        "accepts no connection",
        "Start the server and open its port in the firewall, or correct the address.",
    ),
    Reason.CERTIFICATE: Advice(
        "has a certificate that is not trusted for this name",
        "Install a current certificate for this name, with its whole chain. For a private "
        "authority, set CARDPROBE_CA_FILE.",
    ),
    Reason.TLS: Advice(
        "fails to set up HTTPS",
        "Check the TLS setup on this port. For a local server with no TLS, write http:// in front.",
    ),
    Reason.TIMEOUT: Advice(
        "did not answer in time",
        "Check that the server runs, and that no firewall drops requests and no proxy buffers"
        " answers.",
    ),
    Reason.EMPTY_REPLY: Advice(
        "hangs up without an answer",
        "Look in the server's log for a crash, and in the firewall for a rule that drops robots.",
    ),
    Reason.RESET: Advice(
        "breaks the connection",
        "Look in the server's log for a crash, and in the firewall for a rule that drops robots.",
    ),
    Reason.BAD_HTTP: Advice(
        "does not answer in HTTP", "Check the port, and the proxy in front of the server."
    ),
    Reason.SERVER_ERROR: Advice(
        "answers with a server error",
        "Look in the server's log. A 502, 503 or 504 often means that it is not running "
        "behind its proxy.",
    ),
    Reason.RATE_LIMITED: Advice(
        "says that there are too many requests", "Try again later, or raise the rate limit."
    ),
    Reason.RETRY_AFTER: Advice(
        "was not asked, because the host said to come back later",
        "Try again later, or raise the rate limit.",
    ),
    Reason.BOT_CHALLENGE: Advice(
        "answers with a bot challenge (a test that only a browser can pass)"
    ),
    Reason.FORBIDDEN: Advice(
        "turns cardprobe away and offers no sign-in, as a User-Agent filter or firewall does"
    ),
    Reason.SIZE_CAP: Advice(
        "sent more than cardprobe reads, with no answer in it",
        "Make the answer smaller, or raise CARDPROBE_DOWNLOAD_MAXSIZE.",
    ),
    Reason.HEADERS_TOO_LARGE: Advice(
        "sends headers too large to read", "Send fewer or shorter headers."
    ),
    Reason.ANSWER_DEFERRED: Advice(
        "closes its stream and expects the agent to come back for the answer",
        "Answer the opening request before closing the stream.",
    ),
    Reason.ROBOTS_UNAVAILABLE: Advice(
        "was not asked, because the host's robots.txt fails, which tells robots to stay away",
        "Make /robots.txt answer 200 or 404. If every path fails, the server is down.",
    ),
    Reason.LOCAL_FAULT: Advice(
        "could not be asked, through a fault of this machine",
        "Check this machine's network and proxy settings, and try again.",
    ),
    Reason.NO_IPV6: Advice(
        "has only an IPv6 address, and this machine has no IPv6",
        "Check from a machine with IPv6, or add an IPv4 address: many agents have no IPv6 either.",
    ),
    Reason.NOT_ASKED: Advice("was not asked"),
    Reason.OPTED_OUT: Advice("was not asked, because it has opted out of cardprobe"),
    Reason.ROBOTS: Advice(
        "was not asked, because robots.txt disallows it", "Allow the path in robots.txt."
    ),
    Reason.PRIVATE_ADDRESS: Advice("was not asked, because its address is private"),
    Reason.TEMPLATE: Advice("has a blank that is not filled in", "Write the whole address."),
    Reason.BAD_URL: Advice(
        "is not a URL that can be asked",
        "Write the whole address, beginning with https:// and with no spaces.",
    ),
    Answered.LOGIN: Advice("asks for a login, and an agent reads the card before it can sign in"),
    Answered.OTHER_STATUS: Advice(
        "answers with a status that does not tell whether a card is there",
        "Answer 200 with the card, or 404 if there is none. A firewall, or suspended hosting, "
        "may be answering in the site's place.",
    ),
    Answered.TOO_MANY_REDIRECTS: Advice(
        "redirects more than five times", "Look for a loop in the site's redirect rules."
    ),
    Answered.TOO_LARGE: Advice(
        "is over 4 MiB",
        "Make the card smaller. It needs only to name the server and give its address.",
    ),
    Answered.CATALOG_TOO_NEW: Advice(
        "is a catalog of a newer version than cardprobe reads",
        "Run `cardprobe check` on the URL of each card.",
    ),
    Answered.CATALOG_TOO_BIG: Advice(
        "is a catalog with more entries or levels than cardprobe follows",
        "Run `cardprobe check` on the URL of each card.",
    ),
}
