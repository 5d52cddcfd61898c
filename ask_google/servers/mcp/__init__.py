"""The MCP server, through which agents use ask-google as a tool.

Read `definitions.py` first, which lists the tools, and then `server.py`, which runs their calls. The tools themselves
are in `ask_tool.py`, `research_tools.py` and `quarry_tools.py`.

`stdio.py` starts the server for a client that runs it as a child process. Such a client waits only briefly, so
`quick_start.py` answers its first requests while the SDK loads, and `handover.py` then gives the SDK the connection.
`streamable_http.py` serves the same tools over HTTP.
"""
