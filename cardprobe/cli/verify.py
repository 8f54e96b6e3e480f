import json
from pathlib import Path
from typing import Annotated

import typer

from cardprobe.cli.options import JsonFlag
from cardprobe.errors import Exit
from cardprobe.text import printable


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    as_json: JsonFlag = False,
) -> None:
    """Recompute a run's verdict from its folder, with no network."""
    from cardprobe.rule.tally import exit_code
    from cardprobe.store import verify as checks

    try:
        verified = checks.verify(folder)
    except (checks.Difference, checks.Unfinished) as error:
        differs = isinstance(error, checks.Difference)
        line = {"consistent": False if differs else None, "difference": str(error)}
        label = "Not consistent" if differs else "Not finished"
        print(json.dumps(line) if as_json else printable(f"{label}: {error}"))
        raise typer.Exit(Exit.BAD if differs else Exit.COULD_NOT_TELL) from None
    verdict = verified.verdict
    if as_json:
        shown = {key: verdict[key] for key in ("verdict", "doors", "testable", "deviations")}
        print(json.dumps({"consistent": True, **shown, "digest": verified.digest}))
    else:
        doors = f"{verdict['doors']:,} of {verdict['testable']:,} testable domains with a door"
        print(f"Consistent: the cards and replies give the verdict {verdict['verdict']} ({doors}).")
        for deviation in verdict["deviations"]:
            print(printable(f"Deviation: {deviation}."))
        print(f"Run digest: {verified.digest}")
        print("This proves consistency, not authorship. Publish the digest somewhere else.")
    raise typer.Exit(exit_code(verdict))
