"""Lists Google's search results without an answer, through the Quarry search API or the user's own browser.

Start with searcher.py. queries.py checks the options of a search.
"""
