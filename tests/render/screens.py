"""Prints to a pretend terminal, and reads back what a person would see and could click."""

import io
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from ask_google.models import CitedAnswer, Diagnostics, Usage
from ask_google.render.terminal.answers import print_answer, print_stored_answer
from ask_google.safety.scrubbing import Scrubber

REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/" + "x" * 150


class Screen:
    def __init__(self, width=80, *, terminal=True):
        self.console = Console(
            file=io.StringIO(),
            force_terminal=terminal,
            width=width,
            height=24,
            legacy_windows=False,
            color_system="standard" if terminal else None,
        )

    @property
    def raw(self):
        return self.console.file.getvalue()

    @property
    def lines(self):
        return Text.from_ansi(self.raw).plain.splitlines()

    @property
    def links(self):
        return {text: style.link for text, style in self._spans() if style.link}

    @property
    def dimmed(self):
        return "".join(text for text, style in self._spans() if style.dim)

    def _spans(self):
        text = Text.from_ansi(self.raw)
        return [(text.plain[span.start : span.end], span.style) for span in text.spans]


def answer(text="Text.", **fields):
    bare = CitedAnswer(
        question="q",
        text=text,
        markers=(),
        sources=(),
        citations=(),
        search_queries=(),
        search_suggestions=(),
        grounding_status="grounded",
        cut_off=False,
        warnings=(),
        usage=Usage(),
        diagnostics=Diagnostics("flash", "flash", "flash", 1, 1500),
    )
    return replace(bare, **fields)


def text_on_screen(text, sources=(), *, width=80, hyperlinks=False, **options):
    screen = Screen(width)
    print_stored_answer(screen.console, text, sources, Scrubber(), hyperlinks=hyperlinks, **options)
    return screen


def answer_on_screen(result, *, width=80, hyperlinks=False, **options):
    screen = Screen(width)
    print_answer(screen.console, result, Scrubber(), hyperlinks=hyperlinks, **options)
    return screen
