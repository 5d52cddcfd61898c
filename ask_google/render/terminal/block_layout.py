"""Lays Markdown's blocks out as lines: paragraphs, headings, lists, quotes, code and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, repeat
from typing import Literal

from markdown_it.token import Token
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text

from ask_google.render.terminal.inline_styles import CODE, InlineStyler
from ask_google.render.terminal.marker_tags import MARKER_TAG
from ask_google.render.terminal.table_layout import Row, table_lines
from ask_google.render.terminal.wrapping import BOLD, DIM, PLAIN, Line, wrap

_TOP_HEADING_STYLES = {"h1": Style(bold=True, underline=True), "h2": Style(bold=True, color="magenta", underline=True)}
_LOWER_HEADING_STYLE = Style(bold=True, color="magenta")
_BULLET = " • "
_QUOTE_BAR = "▌ "


@dataclass
class _Margin:
    """What a list item or a quote puts before its lines. An item has its bullet on one line, and spaces after that."""

    next_line: str
    later_lines: str


class BlockLayout:
    """Turns the tokens of one text into lines. Use a new instance for each text."""

    def __init__(self, console: Console, styler: InlineStyler) -> None:
        self._console = console
        self._styler = styler
        self._lines: list[Line] = []
        self._previous_block: Literal["heading", "list item", "other"] = "other"
        # These are stacks: one margin for each open list item or quote, and one supply of bullets for each open list.
        self._margins: list[_Margin] = []
        self._list_bullets: list[Iterator[str]] = []

    def lines(self, tokens: list[Token]) -> list[Line]:
        """Return the lines for these tokens. A line with code may be wider than the screen."""
        remaining_tokens = iter(tokens)
        for token in remaining_tokens:
            match token.type:
                case "paragraph_open":
                    self._add_text(next(remaining_tokens), PLAIN)
                case "heading_open":
                    self._add_text(next(remaining_tokens), _TOP_HEADING_STYLES.get(token.tag, _LOWER_HEADING_STYLE))
                    self._previous_block = "heading"
                case "fence" | "code_block":
                    self._add_code(token)
                case "table_open":
                    self._add_table(remaining_tokens, token.meta["delimiters"])
                case "hr":
                    rule = Segment("─" * (self._console.width - self._margin_width), DIM)
                    self._add_block([[rule]])
                case _:
                    self._open_or_close_container(token)
        return self._lines

    def _open_or_close_container(self, token: Token) -> None:
        match token.type:
            case "bullet_list_open":
                self._list_bullets.append(repeat(_BULLET))
            case "ordered_list_open":
                first_number = int(token.attrs.get("start", 1))
                self._list_bullets.append(f"{number:>2}. " for number in count(first_number))
            case "bullet_list_close" | "ordered_list_close":
                self._list_bullets.pop()
            case "list_item_open":
                bullet = next(self._list_bullets[-1])
                self._margins.append(_Margin(next_line=bullet, later_lines=" " * len(bullet)))
            case "blockquote_open":
                self._margins.append(_Margin(next_line=_QUOTE_BAR, later_lines=_QUOTE_BAR))
            case "list_item_close" | "blockquote_close":
                self._add_pending_bullet()
                self._margins.pop()

    @property
    def _margin_width(self) -> int:
        return sum(len(margin.later_lines) for margin in self._margins)

    @property
    def _has_pending_bullet(self) -> bool:
        """Whether a list item has been opened, and its bullet has not been shown yet."""
        return any(margin.next_line != margin.later_lines for margin in self._margins)

    def _add_pending_bullet(self) -> None:
        """Give a line of its own to the bullet of an item that is empty or starts with code."""
        if self._has_pending_bullet:
            empty_line: Line = []
            self._add_block([empty_line])

    def _add_text(self, inline: Token, style: Style) -> None:
        pieces = self._styler.pieces(inline, style)
        self._add_block(wrap(pieces, self._console.width, margin=self._margin_width))

    def _add_table(self, remaining_tokens: Iterator[Token], delimiters: list[str]) -> None:
        """Add a table, taking its tokens from the iterator."""
        rows: list[Row] = []
        for token in remaining_tokens:
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                rows.append([])
            else:
                is_header = len(rows) == 1
                rows[-1].append(self._styler.cell_pieces(token, BOLD if is_header else PLAIN))
        self._add_block(table_lines(rows, delimiters, self._console.width, margin=self._margin_width))

    def _add_code(self, token: Token) -> None:
        """Add a code block at the left edge, even in a list or a quote, since a margin would be copied with it."""
        self._add_pending_bullet()
        if self._lines:
            self._lines.append([])

        # Text that is shown unparsed arrives as code too, and it may hold tagged markers.
        code = token.content.replace(MARKER_TAG, "").rstrip("\n") + "\n"
        segments = _highlight(code, token.info).render(self._console)
        self._lines += Segment.split_lines(Segment.apply_style(segments, CODE))
        self._previous_block = "other"

    def _add_block(self, lines: list[Line]) -> None:
        """Add a block's lines after their margins, with a blank line above where one is wanted."""
        follows_heading = self._previous_block == "heading"
        continues_list = self._previous_block == "list item" and self._has_pending_bullet
        if self._lines and not follows_heading and not continues_list:
            self._lines.append([])

        for line in lines:
            prefix = self._take_prefix()
            style = DIM if prefix.strip() else PLAIN
            if not line:
                prefix = prefix.rstrip()
            self._lines.append([Segment(prefix, style), *line])
        self._previous_block = "list item" if self._list_bullets else "other"

    def _take_prefix(self) -> str:
        """Return the margins of the next line, and use up any pending bullets."""
        prefix = ""
        for margin in self._margins:
            prefix += margin.next_line
            margin.next_line = margin.later_lines
        return prefix


def _highlight(code: str, fence_info: str) -> Text:
    """Return code in the colours of the language that its fence names, if that leaves its characters as they are."""
    language = fence_info.strip().partition(" ")[0]
    if not language:
        return Text(code)

    # A tab size of 0 keeps the tabs, which a Makefile needs.
    highlighted = Syntax("", language, theme="ansi_dark", tab_size=0).highlight(code)
    if highlighted.plain != code:
        return Text(code)  # A few lexers rewrite what they read.
    return highlighted
