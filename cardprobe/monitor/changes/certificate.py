"""Warns once of each certificate that should have been renewed by now."""

from cardprobe.core.text import epoch_of
from cardprobe.monitor.events import CertificateDetails
from cardprobe.monitor.schedule import DAY
from cardprobe.protocol.metadata import STEPS
from cardprobe.protocol.record import EndpointLine

_LONGEST_NOTICE = 14 * DAY
# Automatic renewal comes with a third of the lifetime left, or sooner. This leaves time to retry.
_SHARE_OF_LIFETIME = 1 / 6


def with_certificates(
    told: list[str], line: EndpointLine, now: float
) -> tuple[list[str], CertificateDetails | None]:
    """`told` has the ends of those already warned of. A balancer may show several in turn."""
    told = [expires for expires in told if epoch_of(expires) > now]
    for expires, starts in sorted(_shown(line)):
        left, lifetime = epoch_of(expires) - now, epoch_of(expires) - epoch_of(starts)
        if 0 < left < min(_LONGEST_NOTICE, lifetime * _SHARE_OF_LIFETIME) and expires not in told:
            days = int(left // DAY)
            return [*told, expires], {
                "from": None,
                "to": expires,
                "expires": expires,
                "days_left": days,
            }
    return told, None


def _shown(line: EndpointLine) -> set[tuple[str, str]]:
    """The end and start of each certificate under which the endpoint itself answered."""
    answered = (e for e in line["exchanges"] if e["status"] and e["step"] not in STEPS)
    return {
        (expires, starts)
        for trace in filter(None, (exchange.get("trace") for exchange in answered))
        if (expires := trace.get("certificate_expires"))
        and (starts := trace.get("certificate_starts"))
    }
