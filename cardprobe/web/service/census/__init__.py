"""The census in the service. The pages, the REST API and the MCP tools all ask `answers`."""
