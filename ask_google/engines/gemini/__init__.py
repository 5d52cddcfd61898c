"""The engine that answers with Gemini and Google Search grounding, through the google-genai SDK.

Read `engine.py` first. For each request, `calls.py` builds the call as plain data, `sdk.py` sends it, `events.py` reads
the reply into a draft, and `failures.py` translates any error. Research runs start from `deep_research.py`.

This package counts no searches. It notes in the draft which queries Gemini reported (`events.py`) and whether the
request may be billed (`sdk.py`), and the core works out the count from that.

The SDK takes most of a second to import, so `engine.py` and the modules that it imports at its top do not import it.
The SDK's types and exceptions never leave this package.
"""
