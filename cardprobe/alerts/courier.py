"""Decides on one destination's events, and delivers its messages. It blocks."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence

from cardprobe.alerts.held import HeldEvents
from cardprobe.alerts.messages import EVENTS_SHOWN, Draft, digest, draft
from cardprobe.alerts.model import Rules
from cardprobe.alerts.outbox import Outbox, Queued
from cardprobe.alerts.quiet import decide
from cardprobe.core.backoff import Backoff
from cardprobe.core.text import count, timestamp
from cardprobe.engine.net.destinations import Destination, Message, Undelivered
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.terminal import say, warn

MOST_AT_ONCE = 10

_BACKOFF = Backoff(1, longest=300)
_WARN_AGAIN_SECONDS = 3600


class Courier:
    def __init__(
        self,
        db: sqlite3.Connection,
        number: int,
        destination: Destination,
        rules: Rules,
        base_url: str | None,
        file_optouts: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`number` is the destination's id in the ledger."""
        self._db, self._held, self.outbox = db, HeldEvents(db, number), Outbox(db, number)
        self._destination, self._rules, self._base_url = destination, rules, base_url
        self._file_optouts = file_optouts
        self._failed_passes = 0
        self._failed_at = self._warned_at = -float("inf")
        self._last: Undelivered | None = None
        self._passed: set[int] = set()
        """The messages that the last pass left. Newer ones need not wait out its pause."""
        self.given_up = 0

    def decide(self, now: float, *, final: bool = False) -> None:
        for name, endpoints in self._held.undecided().items():
            while True:  # the end of an incident may leave an outage to announce
                host = self._held.host(name, endpoints, self._rules)
                plan = decide(host, self._rules, now, final=final)
                for endpoint in plan.probe_now:
                    self._held.hurry(endpoint, host.readings[endpoint].at, now)
                if plan.done or plan.changed:
                    with transaction(self._db):
                        for alert in plan.alerts:
                            self.outbox.add(alert)
                        self._held.apply(plan)
                if not plan.changed:
                    break

    def deliver(self, now: float, *, at_once: bool = False) -> bool:
        """Tries what is ready, unless it is backing off. Returns whether any got through."""
        pause = _BACKOFF.pause(self._failed_passes)
        backing_off = not at_once and self._failed_passes and 0 <= now - self._failed_at < pause
        if backing_off and self._last and self._last.unreachable:
            return False
        progress, failed, stuck = False, False, set[str]()
        for batch in self._batches(self.outbox.queued(), only_new=bool(backing_off)):
            if len(batch) == 1 and batch[0].key in stuck:  # a recovery must not overtake its outage
                continue
            if failure := self._send(batch, now):
                failed = True
                if len(batch) == 1:
                    stuck.add(batch[0].key)
                if failure.unreachable:
                    break
            else:
                progress = True
                if len(batch) > 1 or failed:  # the queue is no longer as it was read
                    break
        if failed or progress:
            self._passed = {message.id for message in self.outbox.queued()}
        if failed:
            self._failed_passes, self._failed_at = (1 if progress else self._failed_passes + 1), now
        elif progress:
            self._failed_passes = 0
        return progress

    def _batches(self, queue: list[Queued], *, only_new: bool) -> list[list[Queued]]:
        """What to try in turn: a digest if there are too many, and then single messages."""
        first = {message.key: message for message in reversed(queue)}
        if only_new:
            queue = [message for message in queue if first[message.key].id not in self._passed]
        # A suspect goes last, with the later messages of its incident.
        queue = sorted(queue, key=lambda message: first[message.key].suspect)
        folded = [m for m in queue if not (first[m.key].suspect or self._is_resolve(m))]
        singles = [[message] for message in queue[:MOST_AT_ONCE]]
        return [folded, *singles] if len(folded) > MOST_AT_ONCE else singles

    def _is_resolve(self, message: Queued) -> bool:
        return self._destination.resolves and message.ends_incident

    def _send(self, batch: Sequence[Queued], now: float) -> Undelivered | None:
        shown = self.outbox.gravest_first(batch)[:EVENTS_SHOWN]
        drafts = [one for message in shown if (one := self._draft(message))]
        if not drafts:  # they have opted out
            self.outbox.remove(shown)
            return None
        alone = len(batch) == 1
        text = drafts[0] if alone else digest(drafts, len(batch), self._base_url)
        key = batch[0].key if alone else f"{batch[0].key}-digest"
        message = Message(text.title, text.body(self._destination.room), text.mood, key)
        failure, name = self._destination.send(message), self._destination.name
        if failure and failure.partly:
            self.given_up += 1
            warn(f"an alert reached only some recipients of {name} ({failure.cause})")
            failure = None
        if failure is None:
            self.outbox.delivered(batch)
            if self._last and not self._last.rejected:
                say(f"Alerts reach {name} again.")
                self._warned_at = -float("inf")
        else:
            self._note(batch, failure, now)
        self._last = failure
        return failure

    def _draft(self, message: Queued) -> Draft | None:
        events = self.outbox.events(message.alert, self._file_optouts())
        return draft(message.alert, events, self._base_url) if events else None

    def _note(self, batch: Sequence[Queued], failure: Undelivered, now: float) -> None:
        name, since = self._destination.name, self.outbox.note_failing(failure.cause, now)
        # A digest's failure tells against none of its messages.
        if len(batch) == 1 and self.outbox.failed(
            batch, rejected=failure.rejected, blameless=failure.unreachable
        ):
            self.given_up += 1
            warn(
                f"{name} keeps refusing one alert ({failure.cause}) and takes others, so it is "
                f"given up; its first event has seq {batch[0].alert.seqs[0]}"
            )
        elif now - self._warned_at >= _WARN_AGAIN_SECONDS:
            self._warned_at = now
            how = f"has failed since {timestamp(since)[:19]}Z" if since < now else "failed"
            kept = count(len(self.outbox.queued()), "alert")
            warn(f"{name} {how} ({failure.cause}); {kept} will be sent again")
