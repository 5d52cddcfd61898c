"""An answer's text as a value for a script, which is what `--quiet` prints."""

from markdown_it import MarkdownIt

from ask_google.citations.links import without_escapes

# Underscores do not count as bold, because `__init__` is more likely to be a name.
_BOLD = "**"


def bare_text(text: str) -> str:
    """Return the text, without the Markdown around it if it is a single bold or code span.

    The model is asked for Markdown, so it writes even a lone version number as `**24.21.0**`.
    """
    line = text.strip()
    if "\n" not in line and line.startswith((_BOLD, "`")):
        content = _content_of_only_span(without_escapes(line))
        if content:
            return content
    return text.lstrip("\n").rstrip()


def _content_of_only_span(line: str) -> str | None:
    # Escapes and entities stay off, so that a path such as C:\Users\.config keeps every character.
    parser = MarkdownIt("zero").enable(["emphasis", "backticks"])
    children = parser.parseInline(line)[0].children or []
    tokens = [token for token in children if token.content or token.markup]
    match [token.type for token in tokens]:
        case ["code_inline"]:
            return tokens[0].content
        case ["strong_open", "text" | "code_inline", "strong_close"]:
            return tokens[1].content
    return None
