"""All that a worker needs, since it shares no disk with the run."""

import gzip
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cardprobe import __version__
from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.jsontext import Json

EGG_PACKAGE = "cardprobe_order"
FILE_NAME = "order.json.gz"

_STAYS_HERE = (
    "db",
    "optout_file",
    "ca_file",
    "brands_file",
    "webhook_url",
    "github_token",
    "npm_url",
    "pypi_url",
)
"""Paths of this machine, and secrets that a worker has no use for."""


@dataclass(frozen=True)
class Order:
    settings: Json
    trust_store: str | None
    optouts: list[str]
    witnesses: list[str]
    jobs: list[Json]
    silent_hosts_to_blame_us: int
    scouting: bool
    """Go only as far as the first answer, which gives the other workers a control."""
    version: str = __version__

    def pack(self) -> bytes:
        return gzip.compress(json.dumps(vars(self)).encode(), compresslevel=1)

    @classmethod
    def unpack(cls, packed: bytes) -> "Order":
        fields = json.loads(gzip.decompress(packed))
        if fields["version"] != __version__:
            raise InputError(f"it has cardprobe {__version__}, and the run {fields['version']}")
        return cls(**fields)

    def config(self, scratch: Path) -> Config:
        config = Config(**self.settings)
        if self.trust_store is None:
            return config
        (scratch / "roots.pem").write_bytes(self.trust_store.encode("latin-1"))
        return replace(config, ca_file=scratch / "roots.pem")


def portable_settings(config: Config, workers: int) -> Json:
    """Without this machine's files, and with an equal share of the cap on one address."""
    share = config.address_cap // workers
    return asdict(replace(config, address_cap=share)) | dict.fromkeys(_STAYS_HERE)
