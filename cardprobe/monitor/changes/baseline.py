"""All that is remembered of an endpoint to notice its changes, and how one probe moves it on."""

from dataclasses import dataclass, field
from typing import cast

from cardprobe.clients.kinds import Defect
from cardprobe.monitor.changes.certificate import with_certificates
from cardprobe.monitor.changes.clients import KnownClients, with_clients
from cardprobe.monitor.changes.hidden import hidden_details, new_in_instructions
from cardprobe.monitor.changes.instructions import KnownInstructions, texts_in, with_instructions
from cardprobe.monitor.changes.proof import KnownProof, with_proof
from cardprobe.monitor.changes.seen import Seen
from cardprobe.monitor.events import Change
from cardprobe.monitor.probe import ProbeResult
from cardprobe.monitor.standing import Standing
from cardprobe.protocol.record import EndpointLine
from cardprobe.protocol.states import State


@dataclass(frozen=True, slots=True)
class Baseline:
    format: int = 1
    clients: KnownClients | None = None
    instructions: KnownInstructions | None = None
    proof: KnownProof | None = None
    certificates: list[str] = field(default_factory=list)

    @property
    def doubts_proof(self) -> bool:
        return bool(self.proof and self.proof["doubt"])


def baseline_of(kept: EndpointLine) -> Baseline:
    """What a reading of an earlier release still shows. Its verdicts came from other rules."""
    seen = Seen(kept)
    texts = texts_in(exchange for exchange in seen.exchanges if not exchange.reply.truncated)
    instructions, _ = with_instructions(None, texts, revised=False)
    return Baseline(instructions=instructions, proof=with_proof(None, seen, 0)[0])


def advance(
    known: Baseline,
    result: ProbeResult,
    standing: Standing,
    now: float,
    *,
    revised: bool,
    hidden_in_tools: list[Defect],
) -> tuple[Baseline, list[Change]]:
    """Returns the new baseline and the changes. `standing` already takes in this probe."""
    if not result.line["exchanges"]:
        return known, []
    seen = Seen(result.line)
    clients, of_clients, texts = known.clients, None, {}
    if not standing.doubted_revision:  # else a failed discovery sent the probe another way in
        clients, of_clients = with_clients(clients, seen, result.shortcut)
        texts = texts_in(seen.exchanges)
    instructions, of_instructions = with_instructions(known.instructions, texts, revised)
    old_texts = known.instructions["texts"] if known.instructions else {}
    hidden = [*new_in_instructions(old_texts, texts, revised), *hidden_in_tools]
    is_open = seen.server["state"] == State.OPEN and not standing.pending
    proof, of_proof = with_proof(None if is_open else known.proof, seen, now)
    certificates, of_certificate = with_certificates(known.certificates, result.line, now)
    found = {
        "clients_changed": of_clients,
        "instructions_changed": of_instructions,
        "hidden_instructions": hidden_details(hidden),
        "proof_lost": of_proof,
        "certificate_expiring": of_certificate,
    }
    changes = [cast(Change, change) for change in found.items() if change[1]]
    return Baseline(known.format, clients, instructions, proof, certificates), changes
