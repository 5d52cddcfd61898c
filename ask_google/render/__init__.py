"""Turns answers, search results, previews and stored conversations into what people and programs read.

Read markdown.py first, and then objects.py, which has the JSON. The layout for a terminal is in terminal/.
Nothing here fetches or stores anything.
"""
