"""The configuration of a crawl, from Scrapy's settings object."""

from collections.abc import Mapping

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from cardprobe.config.load import load_and_warn
from cardprobe.config.model import Config


def config_from_settings(settings: BaseSettings, environ: Mapping[str, str]) -> Config:
    given, project = {}, {}
    for name, value in settings.items():
        priority = settings.getpriority(name) or 0
        if priority >= SETTINGS_PRIORITIES["cmdline"]:
            given[str(name)] = value
        elif priority > SETTINGS_PRIORITIES["default"]:
            project[str(name)] = value
    return load_and_warn(given, environ, project)
