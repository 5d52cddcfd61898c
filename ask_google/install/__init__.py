"""Registering the MCP server with the clients that people use."""
