"""Turns an engine's text, pages and supports into a safe text with numbered sources and markers such as `[1]`.

Start with `cite` in cited_text.py, which runs these steps in order. None of them does any input or output.

1. spans.py finds the text that each support refers to.
2. The `Scrubber` removes terminal controls and the user's keys. It runs again if step 3 or 4 changes the text.
3. leaks.py removes the model's internal tags, such as `[cite: 3]`.
4. inline_citations.py turns the model's own links to search results into citations. It finds them with
   written_links.py and source_lists.py, and what each one cites with claims.py.
5. links.py escapes images, HTML and links that do not lead to a web page.
6. markers.py chooses where each marker goes, between the words that words.py finds.
7. audit.py warns of what is left that could pass for a citation.

A *support* is the engine's statement that some pages back a piece of the text, and that piece is a *claim*. A *source*
is a page with its number, and a *citation* is a claim with the numbers of its sources.

Steps 2 to 5 edit the text, so each also moves the positions of the claims along (see safety/edits.py).
"""
