"""Lays Markdown's blocks out as lines. Rich's own layout wraps, indents and pads code, which then copies wrongly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, repeat, takewhile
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

_HEADINGS = {"h1": Style(bold=True, underline=True), "h2": Style(bold=True, color="magenta", underline=True)}
_LOWER_HEADING = Style(bold=True, color="magenta")
_QUOTE_BAR = "▌ "


@dataclass
class _Margin:
    """What a list item or a quote puts before its next line, and before those after that."""

    next: str
    later: str


class BlockLayout:
    def __init__(self, console: Console, styler: InlineStyler) -> None:
        self._console = console
        self._styler = styler
        self._lines: list[Line] = []
        self._margins: list[_Margin] = []
        self._bullets: list[Iterator[str]] = []  # one for each open list
        self._after: Literal["heading", "item", "other"] = "other"

    def lines(self, tokens: list[Token]) -> list[Line]:
        stream = iter(tokens)
        for token in stream:
            match token.type:
                case "paragraph_open":
                    self._add_text(next(stream), PLAIN)
                case "heading_open":
                    self._add_text(next(stream), _HEADINGS.get(token.tag, _LOWER_HEADING))
                    self._after = "heading"
                case "fence" | "code_block":
                    self._add_code(token)
                case "table_open":
                    cells = takewhile(lambda inner: inner.type != "table_close", stream)
                    self._add_table(cells, token.meta["delimiters"])
                case "hr":
                    self._add([[Segment("─" * (self._console.width - self._indent), DIM)]])
                case _:
                    self._open_or_close(token)
        return self._lines

    def _open_or_close(self, token: Token) -> None:
        match token.type:
            case "bullet_list_open":
                self._bullets.append(repeat(" • "))
            case "ordered_list_open":
                self._bullets.append(map("{:>2}. ".format, count(int(token.attrs.get("start", 1)))))
            case "bullet_list_close" | "ordered_list_close":
                self._bullets.pop()
            case "list_item_open":
                bullet = next(self._bullets[-1])
                self._margins.append(_Margin(bullet, " " * len(bullet)))
            case "blockquote_open":
                self._margins.append(_Margin(_QUOTE_BAR, _QUOTE_BAR))
            case "list_item_close" | "blockquote_close":
                self._show_waiting_bullet()
                self._margins.pop()

    @property
    def _indent(self) -> int:
        return sum(len(margin.later) for margin in self._margins)

    @property
    def _bullet_waits(self) -> bool:
        return any(margin.next != margin.later for margin in self._margins)

    def _show_waiting_bullet(self) -> None:
        if self._bullet_waits:
            self._add([[]])

    def _add_text(self, inline: Token, style: Style) -> None:
        self._add(wrap(self._styler.pieces(inline, style), self._console.width, margin=self._indent))

    def _add_table(self, tokens: Iterator[Token], delimiters: list[str]) -> None:
        rows: list[Row] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            else:
                rows[-1].append(self._styler.cell_pieces(token, BOLD if len(rows) == 1 else PLAIN))
        self._add(table_lines(rows, delimiters, self._console.width, margin=self._indent))

    def _add_code(self, token: Token) -> None:
        """Code stands at the left edge even in a list or a quote, since a margin would be copied with it."""
        self._show_waiting_bullet()
        code = _highlighted(token.content.replace(MARKER_TAG, "").rstrip("\n") + "\n", token.info)
        segments = Segment.apply_style(code.render(self._console), CODE)
        self._lines += [*([[]] if self._lines else []), *Segment.split_lines(segments)]
        self._after = "other"

    def _add(self, lines: list[Line]) -> None:
        is_tight = self._after == "heading" or (self._after == "item" and self._bullet_waits)
        if self._lines and not is_tight:
            self._lines.append([])
        for line in lines:
            prefix = "".join(margin.next for margin in self._margins)
            self._lines.append([Segment(prefix if line else prefix.rstrip(), DIM if prefix.strip() else PLAIN), *line])
            for margin in self._margins:
                margin.next = margin.later
        self._after = "item" if self._bullets else "other"


def _highlighted(code: str, info: str) -> Text:
    if language := info.strip().partition(" ")[0]:
        text = Syntax("", language, theme="ansi_dark", tab_size=0).highlight(code)  # a Makefile needs its tabs
        if text.plain == code:  # a few lexers rewrite what they read
            return text
    return Text(code)
