"""An order: the settings and jobs of one worker, which shares no disk with the run."""

import gzip
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cardprobe import __version__
from cardprobe.core.errors import InputError
from cardprobe.core.jsontext import Json
from cardprobe.engine.config import Config

EGG_PACKAGE = "cardprobe_order"
FILE_NAME = "order.json.gz"

# Settings that an order leaves out.
_LOCAL_PATHS = ("db", "optout_file", "ca_file", "brands_file")
_SECRETS = ("webhook_url", "notify", "github_token", "npm_url", "pypi_url", "nuget_url")


@dataclass(frozen=True)
class Order:
    settings: Json
    trust_store: str | None
    optouts: list[str]
    known_up: list[str]  # URLs whose hosts have answered
    jobs: list[Json]
    silent_hosts_to_blame_us: int
    is_trial: bool
    """A trial stops once a host answers. Later workers use that host to check their own network."""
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
    """A worker's settings: no local path or secret, and its share of the cap on one address."""
    if workers > config.address_cap:
        raise InputError(f"{workers} workers can't share a CARDPROBE_ADDRESS_CAP that is smaller")
    own = replace(config, workers=workers, maintenance=())
    return asdict(own) | dict.fromkeys(_LOCAL_PATHS + _SECRETS)
