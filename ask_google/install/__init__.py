"""Registers the MCP server with clients such as Claude Code and Codex, by editing their settings files.

Read `registration.py` first. `catalog.py` says where each client keeps its servers, `json_editing.py` and
`toml_editing.py` change one value of a file and leave the rest as it was, and `verification.py` checks the result.
"""
