"""Scripted hosts, stand-ins for APIs and DNS, on loopback: for self-check, demo and tests."""
