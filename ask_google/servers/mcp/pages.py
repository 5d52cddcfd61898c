"""Splits a long text into pages that every client passes on to its model whole."""

# Codex is the strictest client: with a model that it does not know, it cuts the middle out of a result over 12,000
# bytes. This leaves room for JSON's escapes and for the other fields.
PAGE_BYTES = 10_000


def split_into_pages(text: str, page_bytes: int = PAGE_BYTES) -> list[str]:
    """Return pages that together are exactly the text, each of at most `page_bytes` in UTF-8."""
    pages = []
    start = 0
    while start < len(text):
        page = _longest_start_that_fits(text[start : start + page_bytes], page_bytes)
        is_last_page = start + len(page) == len(text)
        if not is_last_page:
            page = _up_to_last_break(page)
        pages.append(page)
        start += len(page)
    return pages


def _longest_start_that_fits(text: str, max_bytes: int) -> str:
    # The cut may fall inside a character, which is then left for the next page.
    return text.encode()[:max_bytes].decode(errors="ignore")


def _up_to_last_break(page: str) -> str:
    """End the page after a paragraph, a line or a word, unless that would leave it less than half full."""
    for separator in ("\n\n", "\n", " "):
        position = page.rfind(separator, len(page) // 2)
        if position != -1:
            return page[: position + len(separator)]
    return page
