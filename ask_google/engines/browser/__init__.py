"""The engine that answers and searches by reading Google's own pages, in a browser that the user has installed.

Read `engine.py` first, and then `querying.py`, which runs one question or search. `session.py` keeps the browser
running, `visiting.py` waits for a page to settle, and `pages.py` and `ai_mode.py` read its HTML. What we assume about
Google's markup is in `selectors.py`.

A page can hold the details of the user's Google account, so pages are never logged or saved.
"""
