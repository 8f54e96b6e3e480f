"""Scrapy's settings in a worker."""

from cardprobe.settings import *  # noqa: F403

SPIDER_MODULES = ["cardprobe.shards.worker"]
FEED_STORAGES = dict.fromkeys(("", "file"), "cardprobe.shards.worker.UnbufferedFeed")
