"""A real ledger, filled by hand with entries and facts."""

from dataclasses import replace

from cardprobe.census.brands import Brand, Brands
from cardprobe.census.card import card_of
from cardprobe.census.decision import decide
from cardprobe.census.entry import Entry, Package
from cardprobe.census.facts import Fact, Kind, needs_of
from cardprobe.census.policies import POLICIES
from cardprobe.monitor.probe import Probed
from cardprobe.protocol.reading import unasked_line
from cardprobe.protocol.states import REASONS
from cardprobe.store.census.dossiers import Dossiers
from cardprobe.store.census.ranking import rank
from cardprobe.store.census.records import put_entry, put_fact
from cardprobe.store.census.search import search
from cardprobe.store.ledger import Ledger
from cardprobe.store.monitor.history import History
from cardprobe.store.monitor.vantages import own_vantage
from cardprobe.store.monitor.watchlist import enter
from cardprobe.text import timestamp
from cardprobe.urls import parse_url

NOW, HOUR, DAY = 1_790_000_000, 3600, 86_400
BRANDS = Brands(
    [
        Brand("Acmepay", ["Acme Wallet"], ["acmepay.com", "acmepay-mcp.dev"], ["acmepayinc"]),
        Brand("Ledge", [], ["ledge.app"], common_word=True),
    ]
)
REMOTE = "https://mcp.good.example/mcp"
GOOD = Entry(
    "example.good/tool",
    repository="https://github.com/good/tool",
    remotes=(REMOTE,),
    packages=(Package("npm", "good-tool", "1.0.0"),),
)
VALUES = {
    Kind.REPOSITORY: {
        "exists": True,
        "archived": False,
        "pushed_at": timestamp(NOW - DAY),
        "stars": 0,
        "license": "MIT",
        "homepage": "https://good.example",
    },
    Kind.OWNER: {"verified_domain": None},
    Kind.PACKAGE: {"exists": True, "has_version": True, "deprecated": None, "yanked": None},
    Kind.ADVISORIES: {"ids": []},
}


class Census:
    def __init__(self, path, brands=BRANDS, now=NOW):
        self.ledger, self.brands, self.now = Ledger(path), brands, now
        self.db = self.ledger.db
        self._history = History(self.db, own_vantage(self.db, None))

    def add(self, entry=GOOD, remote="initialized", **changes):
        """Each fact is good, unless its kind's keyword changes it, or is None for unknown."""
        entry = Entry(entry) if isinstance(entry, str) else entry
        entry = replace(entry, **changes.pop("claims", {}))
        put_entry(self.db, entry, "https://registry.test/", timestamp(self.now))
        for kind, subject in needs_of(entry):
            if kind != Kind.REMOTE:
                self.fact(kind, subject, changes.get(kind, {}))
            elif remote and "{" not in subject:
                self.probe(subject, remote)
        return entry.name

    def fact(self, kind, subject, change):
        at, source = timestamp(self.now), f"https://{kind}.test/"
        if change is None:
            fact = Fact(kind, subject, source, attempted_at=at, why_unknown="rate limited")
        else:
            named = {"full_name": subject} if kind == Kind.REPOSITORY else {}
            fact = Fact(kind, subject, source, VALUES[kind] | named | change, at)
        put_fact(self.db, fact)

    def probe(self, url, reason, ago=0, cards=(), **fields):
        line = unasked_line(url, [], REASONS[reason]) | {"proven": reason == "challenge" or None}
        line |= {"proven": False} if reason == "bare_401" else {}
        endpoint = enter(self.db, parse_url(url), cards)
        self.now += 0.001
        self._history.record(endpoint, Probed(line | fields, None, 3), 3, self.now - 0.001 - ago)

    def dossiers(self, opted_out=()):
        return Dossiers(self.db, self.brands, opted_out)

    def card(self, name=GOOD.name):
        return card_of(self.dossiers().named(name))

    def decide(self, policy="baseline@1", name=GOOD.name, now=NOW):
        return decide(self.dossiers().named(name), POLICIES.get(str(policy), policy), now, "id")

    def search(self, text, limit=50, offset=0):
        rank(self.db, self.brands)
        return search(self.dossiers(), text, limit, offset).hits
