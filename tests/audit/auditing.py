"""Audits a served ledger in this process, with a place to act between any two requests."""

from cardprobe.audit.auditor import Audit
from cardprobe.core.http import HttpResult
from tests.serve.ledgers import DOWN, HOUR, healthy

KEYED = {"name": "search", "description": "Ask with token=s3cr3t-0f-theirs, from the moon."}


def with_history(filling):
    """Entries 0 and 1 are events of `a`, 2 is an event of `b`, and 3 is a correction of `a`."""
    filling.see("a", healthy(), 6 * HOUR)
    filling.see("a", healthy(tools=[KEYED]), 5 * HOUR)
    filling.see("a", DOWN, 4 * HOUR, 3 * HOUR)
    filling.see("b", healthy(), 4 * HOUR)
    filling.see("b", DOWN, 3 * HOUR, 2 * HOUR)
    filling.correct("a", "Our proxy was failing.")


class Auditor:
    def __init__(self, web):
        self.web, self.state = web, None

    def run(self, on_reply=lambda path, result: None, key=None, full=False, allow_revised=False):
        """`on_reply` may change the reply, or the ledger before the next request."""
        audit = Audit(self.web.address, self.state, key, full=full, allow_revised=allow_revised)
        conversation, result = audit.run(), None
        try:
            while True:
                request = conversation.send(result)
                path = request.url.removeprefix(self.web.address)
                reply = self.web.get(path)
                result = HttpResult(reply.status_code, body=reply.content)
                on_reply(path, result)
        except StopIteration as done:
            assert (audit.new_state is not None) == (done.value.verdict == "passed")
            self.state = audit.new_state or self.state
            return done.value

    def passes(self, *arguments, **options):
        found = self.run(*arguments, **options)
        assert (found.verdict, found.reason, found.problems) == ("passed", None, [])
        return found

    def fails(self, *arguments, **options):
        found = self.run(*arguments, **options)
        assert found.verdict == "failed", found
        return {f"{problem.kind}: {problem.message}" for problem in found.problems}
