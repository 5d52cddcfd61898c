"""Lists search results without an answer, through Quarry or the browser. Start with searcher.py."""
