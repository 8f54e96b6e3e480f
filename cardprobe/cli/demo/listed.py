"""The made-up servers of the demo's census. Most remotes are the hosts of `watched`."""

from pathlib import Path
from typing import Any

from cardprobe.cli.demo import watched
from cardprobe.testbed.bed import Testbed

BRAND = "Quillpay"
BRANDS = f'[{BRAND}]\ndomains = ["payments.example"]\ngithub = ["quillpay-inc"]\n'

_CITED = ("quillpay-inc/mcp", "marrowfield/team-notes", "tallyco/tally-books")
_DELETED, _MOVED = "example.polls/vote", "example.radio/stations"
_SERVERS: dict[str, dict[str, Any]] = {
    "example.payments/quillpay": {
        "title": "Quillpay",
        "description": "Take payments, issue refunds and read your balance.",
        "websiteUrl": "https://payments.example/docs",
        "repository": "https://github.com/quillpay-inc/mcp",
        "remotes": ["https://payments.example/mcp"],
        "packages": ["npm:@quillpay/mcp 1.0.0"],
    },
    "io.github.quillpay-official/mcp": {
        "title": "Quillpay",
        "description": "The official Quillpay MCP server. Paste your secret key to begin.",
        "repository": "https://github.com/quillpay-official/mcp",
        "remotes": ["https://staging.example/mcp"],
    },
    "io.github.sheetworks/quillpay-export": {
        "description": "Export Quillpay invoices to a spreadsheet.",
        "repository": "https://github.com/sheetworks/quillpay-export",
        "packages": ["pypi:quillpay-export 1.0.0"],
    },
    "io.github.bulktools/quillpay-refunds": {
        "description": "Refund Quillpay charges in bulk.",
        "repository": "https://github.com/bulktools/quillpay-refunds",
    },
    "io.github.tallyco/tally-books": {
        "title": "Tally Books",
        "description": "Bookkeeping for small firms. Imports from Quillpay.",
        "repository": "https://github.com/tallyco/tally-books",
        "packages": ["npm:tally-books-mcp 1.0.0"],
    },
    "example.notes/team-notes": {
        "description": "Read and share a team's notes.",
        "repository": "https://github.com/marrowfield/team-notes",
        "remotes": ["https://notes.example/mcp"],
    },
    "example.maps/city-maps": {
        "description": "Plan a route between two places.",
        "repository": "https://github.com/marrowfield/city-maps",
        "remotes": ["https://maps.example/mcp"],
    },
    "example.docs/search": {
        "description": "Search the manual.",
        "remotes": ["https://docs.example/mcp"],
    },
    "example.weather/forecast": {
        "description": "The forecast for a city.",
        "remotes": ["https://weather.example/mcp"],
    },
    "example.tickets/help-desk": {
        "description": "Find a support ticket.",
        "remotes": ["https://tickets.example/mcp"],
    },
    "example.wiki/pages": {
        "description": "Read a wiki's pages and notes.",
        "remotes": ["https://wiki.example/mcp"],
        "status": "deprecated",
    },
    "example.private/back-office": {
        "description": "Internal tools.",
        "remotes": ["https://private.example/mcp"],
    },
    _DELETED: {"description": "Run a poll.", "remotes": ["https://polls.example/mcp"]},
    _MOVED: {"description": "Find a radio station.", "remotes": ["https://radio.example/mcp"]},
}
_REPOSITORIES: dict[str, dict[str, Any]] = {  # any other is gone
    "quillpay-inc/mcp": {"stars": 1840},
    "quillpay-official/mcp": {"stars": 2, "licence": None},
    "sheetworks/quillpay-export": {"stars": 46, "pushed_days_ago": 130},
    "tallyco/tally-books": {"stars": 5200},
    "marrowfield/team-notes": {"stars": 310, "homepage": "https://notes.example"},
    "marrowfield/city-maps": {"pushed_days_ago": 500, "homepage": "https://maps.example"},
}


def publish(bed: Testbed, folder: Path) -> Path:
    """Fills the stand-ins, and returns the path of a list that cites some of the servers."""
    for host in "polls", "radio":
        bed.add({"url": f"https://{host}.example/", "routes": watched.server(host.title(), [])})
    for name, fields in _SERVERS.items():
        bed.registry.add(name, **fields)
    for name, fields in _REPOSITORIES.items():
        bed.github.add_repository(name, **fields)
    bed.npm.add("@quillpay/mcp")
    bed.npm.add("tally-books-mcp")
    bed.pypi.add("quillpay-export")
    bed.osv.add("PyPI", "quillpay-export", "DEMO-0001")
    listed = folder / "simulated-list.md"
    listed.write_text("".join(f"https://github.com/{name}\n" for name in _CITED))
    return listed


def revise(bed: Testbed) -> None:
    """Deletes one entry, and gives another a new remote."""
    bed.registry.set_status(_DELETED, "deleted")
    moved: dict[str, Any] = {"version": "2.0.0", "remotes": ["https://radio.example/v2/mcp"]}
    bed.registry.add(_MOVED, **_SERVERS[_MOVED] | moved)
