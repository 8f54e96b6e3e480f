"""Keeping watch, with no I/O and no clock: when to probe, what counts as a change, the figures."""
