import os

import typer

PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def crawl(context: typer.Context) -> None:
    """Run `scrapy crawl` from any folder."""
    from scrapy.cmdline import execute

    os.environ["SCRAPY_SETTINGS_MODULE"] = "cardprobe.settings"
    execute(["scrapy", "crawl", *context.args])
