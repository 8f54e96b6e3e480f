"""`cardprobe search`."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from cardprobe.cli.options import DbOption, JsonFlag, SettingsOption, configure, given_settings
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.terminal import say
from cardprobe.text import count, printable


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="A brand, or keywords.")],
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Hits to show.")] = 20,
    as_json: JsonFlag = False,
    db: DbOption = None,
    settings: SettingsOption = None,
) -> None:
    """Search the servers that `harvest` has found. Nothing is fetched."""
    from cardprobe.store.census import search as index
    from cardprobe.store.census.brands import read_brands
    from cardprobe.store.census.dossiers import Dossiers
    from cardprobe.store.census.ranking import rank
    from cardprobe.store.ledger import using_ledger
    from cardprobe.store.optouts import read_optout_file

    config = configure(given_settings(settings, db))
    brands, opted_out = read_brands(config.brands_file), read_optout_file(config.optout_file)
    with using_ledger(config.db, must_exist=True) as ledger:
        rank(ledger.db, brands)
        dossiers = Dossiers(ledger.db, brands, opted_out)
        if not (listed := index.count_listed(dossiers)):
            raise InputError(f"{config.db} has no servers to search; run `cardprobe harvest` first")
        found = index.search(dossiers, " ".join(words), limit)
    lines = map(json.dumps, found.hits) if as_json else map(printable, _in_words(found.hits))
    for line in lines:
        print(line)
    say(f"Showing {len(found.hits):,} of {count(found.total, 'hit')}, among {listed:,} servers.")


def _in_words(hits: list[Json]) -> Iterator[str]:
    by_description = [hit for hit in hits if hit["match_tier"] == "description_only"]
    for hit in hits:
        if by_description and hit is by_description[0]:
            yield from ("", "Also matched by description")
        if hit["opted_out"]:
            yield f"{hit['name']}  opted out"
            continue
        badges = [
            {True: "Official", False: "not official", None: ""}[hit["official"]],
            "Verified" * hit["verified"],
            "deprecated" * (hit["status"] == "deprecated"),
            f"health: {hit['health']}",
            f"trust {hit['trust_score']}",
            f"matched: {hit['match_tier']}",
        ]
        yield f"{hit['name']}  {', '.join(filter(None, badges))}"
        cautions = (f"Caution: {penalty['caution']}" for penalty in hit["trust_penalties"])
        yield from (
            f"    {printable(text, 160)}" for text in (hit["description"], *cautions) if text
        )
