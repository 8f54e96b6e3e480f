"""Spiders only turn steps into requests and replies into items."""
