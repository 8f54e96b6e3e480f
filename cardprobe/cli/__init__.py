"""The `cardprobe` command: it registers each feature's commands, and its own `demo` and `crawl`.

Each command imports what it needs only when it runs, to start fast.
"""

import io
import sys
from typing import Annotated

import typer

from cardprobe import __version__
from cardprobe.audit import cli as audit
from cardprobe.cards.cli import card, check, lint
from cardprobe.census.cli import harvest, pin, preflight, search
from cardprobe.cli import crawl
from cardprobe.cli.demo import command as demo
from cardprobe.core.errors import InputError
from cardprobe.engine.terminal import fail
from cardprobe.monitor.cli import backup, correct, merge, notice, optout, watch
from cardprobe.serve import cli as serve
from cardprobe.study.cli import compare, export, report, study, verify

app = typer.Typer(
    help="Find out what stands behind MCP server cards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(check.check)
app.command()(study.study)
app.command(context_settings=crawl.PASS_THROUGH)(crawl.crawl)
app.command()(report.report)
app.command()(verify.verify)
app.command()(export.export)
app.command()(compare.compare)
app.command()(lint.lint)
app.command()(card.card)
app.command(context_settings=watch.TAKES_STRAY_ARGUMENTS)(watch.watch)
app.command()(serve.serve)
app.command("import")(merge.merge)
app.command()(correct.correct)
app.command()(audit.audit)
app.command()(audit.key)
app.command()(backup.backup)
app.command()(harvest.harvest)
app.command()(preflight.preflight)
app.command()(pin.pin)
app.command()(search.search)
app.add_typer(optout.app, name="optout")
app.command()(notice.notice)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cardprobe {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A letter that the terminal lacks would end the command with 1, which means BLOCK.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        fail(error)
        sys.exit(error.exit_code)
