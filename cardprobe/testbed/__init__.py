"""Scripted hosts, a CDX stand-in and a DNS server on loopback: for self-check, demo and tests."""
