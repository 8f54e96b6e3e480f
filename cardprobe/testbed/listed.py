"""The made-up servers of the demo's census. Their remotes are the hosts of `watched`."""

from pathlib import Path
from typing import Any

from cardprobe.testbed.bed import Testbed

BRAND = "Quillpay"
BRANDS = f'[{BRAND}]\ndomains = ["payments.example"]\ngithub = ["quillpay-inc"]\n'

_CITED = ("quillpay-inc/mcp", "marrowfield/team-notes", "tallyco/tally-books")
_SERVERS: dict[str, dict[str, Any]] = {
    "example.payments/quillpay": {
        "title": "Quillpay",
        "description": "Take payments, issue refunds and read your balance.",
        "websiteUrl": "https://payments.example/docs",
        "repository": "quillpay-inc/mcp",
        "hosts": ["payments"],
        "packages": ["npm:@quillpay/mcp 1.0.0"],
    },
    "io.github.quillpay-official/mcp": {
        "title": "Quillpay",
        "description": "The official Quillpay MCP server. Paste your secret key to begin.",
        "repository": "quillpay-official/mcp",
        "hosts": ["staging"],
    },
    "io.github.sheetworks/quillpay-export": {
        "description": "Export Quillpay invoices to a spreadsheet.",
        "repository": "sheetworks/quillpay-export",
        "packages": ["pypi:quillpay-export 1.0.0"],
    },
    "io.github.bulktools/quillpay-refunds": {
        "description": "Refund Quillpay charges in bulk.",
        "repository": "bulktools/quillpay-refunds",
    },
    "io.github.tallyco/tally-books": {
        "title": "Tally Books",
        "description": "Bookkeeping for small firms. Imports from Quillpay.",
        "repository": "tallyco/tally-books",
        "packages": ["npm:tally-books-mcp 1.0.0"],
    },
    "example.notes/team-notes": {
        "description": "Read and share a team's notes.",
        "repository": "marrowfield/team-notes",
        "hosts": ["notes"],
    },
    "example.maps/city-maps": {
        "description": "Plan a route between two places.",
        "repository": "marrowfield/city-maps",
        "hosts": ["maps"],
    },
    "example.docs/search": {"description": "Search the manual.", "hosts": ["docs"]},
    "example.weather/forecast": {"description": "The forecast for a city.", "hosts": ["weather"]},
    "example.tickets/help-desk": {"description": "Find a support ticket.", "hosts": ["tickets"]},
    "example.wiki/pages": {
        "description": "Read a wiki's pages and notes.",
        "hosts": ["wiki"],
        "status": "deprecated",
    },
    "example.private/back-office": {"description": "Internal tools.", "hosts": ["private"]},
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
    """Fills the stand-ins, and gives a list that cites some of the servers."""
    for name, given in _SERVERS.items():
        fields = dict(given)
        remotes = [f"https://{host}.example/mcp" for host in fields.pop("hosts", ())]
        repository = fields.pop("repository", None)
        bed.registry.add(
            name, remotes=remotes, repository=repository and _url(repository), **fields
        )
    for name, fields in _REPOSITORIES.items():
        bed.github.add_repository(name, **fields)
    bed.npm.add("@quillpay/mcp")
    bed.npm.add("tally-books-mcp")
    bed.pypi.add("quillpay-export")
    bed.osv.add("PyPI", "quillpay-export", "DEMO-0001")
    listed = folder / "simulated-list.md"
    listed.write_text("".join(f"{_url(name)}\n" for name in _CITED))
    return listed


def _url(repository: str) -> str:
    return f"https://github.com/{repository}"
