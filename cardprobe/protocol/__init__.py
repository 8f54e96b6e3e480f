"""MCP over HTTP as a good client speaks it, and the live reading. No I/O anywhere."""
