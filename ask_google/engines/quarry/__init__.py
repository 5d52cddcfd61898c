"""The engine that lists Google's search results through the Quarry API.

Read `engine.py` first: it makes the requests, retries them and waits for slow searches. `replies.py` turns Quarry's
JSON into results and errors.
"""
