"""Lays an answer out for a terminal, with Rich.

Start with answers.py, which prints a finished answer; live.py shows one that is still arriving. An answer's text takes
this path:

1. marker_tags.py tags our citation markers.
2. rich_markdown.py parses the text, with the rules in block_rules.py and inline_rules.py.
3. block_layout.py lays out each block, with table_layout.py for tables. inline_styles.py styles the text inside a
   block, and short_urls.py shortens its URLs.
4. wrapping.py breaks that text into lines, and prints them.

footer.py lays out the sources and warnings below the text, and listings.py prints the results of `search`. `Piece`
and `Line`, which most of these files use, are defined in wrapping.py.

Rich's own Markdown renderer is not used, because it wraps, indents and pads code, which then copies wrongly.
"""
