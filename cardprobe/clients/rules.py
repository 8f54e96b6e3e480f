"""Reads rules.toml: the clients, and what each does when it meets a defect."""

import functools
import tomllib
from dataclasses import dataclass
from datetime import date
from importlib.resources import files

from cardprobe import __version__
from cardprobe.clients.kinds import KINDS, DefectKind, Result
from cardprobe.core.digest import canonical_digest

_ONLY_REPORTED = "I"
_LEFT_TO_THE_SDK = ("framing", "shape")


@dataclass(frozen=True, slots=True)
class Rule:
    effect: Result
    source: str
    grade: str  # R run, V the maker's text or code, S a third party's, I issue reports
    checked: date
    says: str = ""  # what the client does, as `check` tells it

    @property
    def gives_verdict(self) -> bool:
        return self.grade != _ONLY_REPORTED


@dataclass(frozen=True, slots=True)
class Client:
    id: str
    name: str
    rules: dict[str, Rule]  # by the defect's id
    measured: bool = False  # it is run in tests, so a defect with no rule does it no harm
    discovers: bool = False  # it opens with server/discover
    built_on: str | None = None  # the SDK that reads its replies

    def effect(self, kind: DefectKind) -> Result:
        if (rule := self.rules.get(kind.id)) and rule.gives_verdict:
            return rule.effect
        if self.built_on and kind.group in _LEFT_TO_THE_SDK:
            return all_clients()[self.built_on].effect(kind)
        return Result.WORKS if self.measured else kind.assumed


@functools.cache
def all_clients() -> dict[str, Client]:
    """The clients by id, SDKs first."""
    data = tomllib.loads(files("cardprobe.clients").joinpath("rules.toml").read_text("utf-8"))
    clients = {id_: Client(id_, rules={}, **fields) for id_, fields in data["clients"].items()}
    for fields in data["rules"]:
        ids, defects = fields.pop("clients"), fields.pop("defects")
        rule = Rule(**fields | {"effect": Result(fields["effect"])})
        for id_ in ids:
            clients[id_].rules.update({KINDS[defect].id: rule for defect in defects})
    return clients


@functools.cache
def rules_digest() -> str:
    """Changes with the release and with any rule, since either may alter a verdict."""
    effects = {
        client.id: [client.discovers, {id_: client.effect(k).value for id_, k in KINDS.items()}]
        for client in all_clients().values()
    }
    return canonical_digest([__version__, effects])[-16:]
