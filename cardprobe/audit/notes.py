"""Checkpoints as C2SP signed notes (c2sp.org/tlog-checkpoint), and the keys that verify them."""

import hashlib
import re
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from cardprobe.engine.storage.log_format import decode, encode

_ED25519 = b"\x01"
_KEY = re.compile(r"([!-*,-~]{1,200})\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")
_TEXT = re.compile(r"(.+)\n(0|[1-9][0-9]{0,18})\n([A-Za-z0-9+/]{43}=)\n(?:.+\n)*")
_MAX_NOTE_LENGTH = 100_000  # room for the signatures of witnesses


@dataclass(frozen=True, slots=True)
class Checkpoint:
    size: int
    root: bytes
    note: str
    """The signed text."""


@dataclass(frozen=True, slots=True)
class Verifier:
    """A public key and its name, which is also the log's origin. `str` gives the usual text."""

    name: str
    public: bytes

    @classmethod
    def of(cls, key: Ed25519PrivateKey) -> Self:
        public = key.public_key().public_bytes_raw()
        return cls(f"cardprobe/{hashlib.sha256(public).hexdigest()[:16]}", public)

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _KEY.fullmatch(text)
        if not found or str(made := cls(found[1], decode(found[2])[1:])) != text:
            raise ValueError("it is not an Ed25519 verifier key")
        return made

    @property
    def id(self) -> bytes:
        return hashlib.sha256(f"{self.name}\n".encode() + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encode(_ED25519 + self.public)}"

    def open(self, note: str) -> Checkpoint:
        """Raises ValueError unless this key signed the note, and it is a checkpoint of its log."""
        text, _, signatures = note.rpartition("\n\n")
        found = len(note) <= _MAX_NOTE_LENGTH and _TEXT.fullmatch(text := text + "\n")
        if not found or found[1] != self.name:
            raise ValueError("it is not a checkpoint of this log")
        for signed in re.findall(rf"^— {re.escape(self.name)} (\S+)\n", signatures, re.MULTILINE):
            if (raw := decode(signed)).startswith(self.id):
                try:
                    Ed25519PublicKey.from_public_bytes(self.public).verify(raw[4:], text.encode())
                except InvalidSignature:
                    break
                return Checkpoint(int(found[2]), decode(found[3]), note)
        raise ValueError("it has no good signature by the log's key")


def sign(key: Ed25519PrivateKey, size: int, root: bytes) -> Checkpoint:
    verifier = Verifier.of(key)
    text = f"{verifier.name}\n{size}\n{encode(root)}\n"
    signature = encode(verifier.id + key.sign(text.encode()))
    return Checkpoint(size, root, f"{text}\n— {verifier.name} {signature}\n")
