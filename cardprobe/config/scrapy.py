"""The configuration of a crawl, from Scrapy's settings object."""

from collections.abc import Mapping

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from cardprobe.config.load import ignored_environment, load_config
from cardprobe.config.model import Config
from cardprobe.terminal import warn


def config_from_settings(settings: BaseSettings, environ: Mapping[str, str]) -> Config:
    given, project = {}, {}
    for name, value in settings.items():
        priority = settings.getpriority(name) or 0
        if priority >= SETTINGS_PRIORITIES["cmdline"]:
            given[str(name)] = value
        elif priority > SETTINGS_PRIORITIES["default"]:
            project[str(name)] = value
    config = load_config(given, environ, project)
    for notice in ignored_environment(config, environ):
        warn(notice)
    return config
