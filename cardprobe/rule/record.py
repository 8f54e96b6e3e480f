"""A line of replies.jsonl. It holds all that is needed to class the reply again."""

from cardprobe.jsontext import Json
from cardprobe.rule.reply import Classed, is_final
from cardprobe.text import timestamp
from cardprobe.wire import Reply, reply_fields


def reply_line(url: str, domains: list[str], attempt: int, reply: Reply, classed: Classed) -> Json:
    return {
        "url": url,
        "domains": domains,
        "attempt": attempt,
        "at": timestamp(reply.at),
        **judged_fields(classed, attempt),
        **reply_fields(reply),
    }


def judged_fields(classed: Classed, attempt: int) -> Json:
    return {
        "class": classed.class_.value,
        "reason": classed.reason and str(classed.reason),
        "server_name": classed.server_name,
        "final": is_final(classed.class_, attempt),
    }
