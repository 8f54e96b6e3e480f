"""Importing Twisted's reactor installs the default one if none is there, so it is done late."""

from typing import Any


def installed_reactor() -> Any:
    from twisted.internet import reactor

    return reactor
