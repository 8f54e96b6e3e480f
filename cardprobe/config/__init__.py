"""The operator's settings, checked once. Importing this does not import Scrapy."""

from cardprobe.config.load import load_config
from cardprobe.config.model import Config

__all__ = ["Config", "load_config"]
