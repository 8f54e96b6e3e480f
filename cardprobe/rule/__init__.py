"""The sealed rule: plain functions with no I/O. It was fixed in advance and is never improved."""
