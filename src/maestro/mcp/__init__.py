"""The MCP server: the same reports, for agents."""
