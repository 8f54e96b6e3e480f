"""Scrapy makes a log record of every response and item, even when none will be shown."""

from typing import Any

from scrapy.logformatter import LogFormatter


class TerseLogFormatter(LogFormatter):
    """The journal has all of it anyway, and a log would print strangers' text raw."""

    def crawled(self, *args: Any, **kwargs: Any) -> Any:
        return None

    scraped = dropped = crawled
