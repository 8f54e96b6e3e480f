"""Runs the alerts beside `watch`."""


class Alerts:
    pass
