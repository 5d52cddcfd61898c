"""The interfaces for programs: MCP over stdio, and an OpenAI-compatible endpoint."""
