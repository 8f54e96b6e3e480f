"""What is wrong with a card, judged from its bytes alone."""

from dataclasses import dataclass

from cardprobe.cards.finding import Finding
from cardprobe.cards.lint.addresses import address_findings, guessed_host_findings
from cardprobe.cards.lint.readers import AcceptedBy, accepted_by, reader_findings
from cardprobe.cards.lint.secrets import Secrets
from cardprobe.cards.lint.standard import standard_findings
from cardprobe.cards.lint.syntax import syntax_findings, was_read
from cardprobe.cards.model import Card
from cardprobe.cards.reader import read_card

__all__ = ["AcceptedBy", "Linted", "lint_card"]


@dataclass(frozen=True, slots=True)
class Linted:
    card: Card
    accepted_by: AcceptedBy
    findings: tuple[Finding, ...]
    secrets: Secrets
    """Pass an endpoint's URL through `secrets.hide` before showing it."""

    @property
    def valid(self) -> bool:
        """By the classic check."""
        return self.accepted_by.classic


def lint_card(body: bytes, card_url: str, *, allow_private: bool = False) -> Linted:
    card = read_card(body, card_url)
    accepted = accepted_by(body, card)
    secrets = Secrets(card)
    findings = [*syntax_findings(body, card)]
    if was_read(card):
        findings += address_findings(card, secrets, allow_private)
        findings += guessed_host_findings(body, card_url)
        findings += secrets.findings()
        findings += standard_findings(card)
        findings += reader_findings(card, accepted, allow_private)
    return Linted(card, accepted, tuple(findings), secrets)
