"""The service as an MCP server: its tools, its endpoint and its own card."""
