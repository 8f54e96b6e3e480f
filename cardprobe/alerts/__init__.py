"""Tells people about the monitor's events."""
