"""The interfaces that other programs connect to.

`mcp/` is the MCP server for agents, and `openai/` is the OpenAI-compatible endpoint for chat front ends. Each reads its
own protocol, calls `Pipeline`, and writes the reply; its `__init__.py` says where to begin. `listening.py` has the
socket and the bearer token that both use over HTTP.
"""
