import io
import re
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from ask_google.engines.protocol import Support
from ask_google.markdown.outline import Outline
from ask_google.render.terminal.rich_markdown import WebMarkdown
from ask_google.safety.scrubbing import Scrubber
from tests.citations.citing import cited

PIECES = [
    "\n|a|b|\n|-|-|\n",
    "\n> a|b\n> -|-\n> ",
    "\n- |a|\n  |-|\n  ",
    "|",
    "c",
    "-",
    ":",
    "\\",
    " ",
    "\n",
    "\n# ",
    "\n2. ",
    "\n    ",
]


def ragged(columns):
    """Return ten tables of this many columns, each with 250 rows of a single cell."""
    return ("|a" * columns + "|\n" + "|-" * columns + "|\n" + "x\n" * 250 + "\n") * 10


def shown(text, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(WebMarkdown(text, Scrubber(), hyperlinks=False, width=width))
    return console.file.getvalue()


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_cells_are_those_that_the_parser_finds(text):
    tokens = MarkdownIt().enable("table").parse(text)
    expected = [inline.content for opening, inline in pairwise(tokens) if opening.type in ("th_open", "td_open")]
    cells = [text[line.start : line.end] for line in Outline(text).lines if line.block.is_cell]
    assert [cell.replace("\\|", "|") for cell in cells] == [cell for cell in expected if cell]


@pytest.mark.parametrize("literal", ["`du -ahx . | sort -rh`", "``a ` || b``", "$|z| = 1$", r"\(P(A | B)\)"])
@pytest.mark.parametrize("template", ["| a | b |\n|-|-|\n| {} | end |", "| {} | end |\n|-|-|\n| a | b |"])
def test_a_pipe_in_code_or_a_formula_splits_no_cell(template, literal):
    text = template.format(literal)
    after_pipe = text.index(literal) + literal.index("|") + len("|")
    after_last_word = text.index("end") + len("end")
    claims = [text[:after_pipe], text[:after_last_word]]
    answer = cited(text, [Support(0, claim, (page,)) for page, claim in enumerate(claims)]).markdown
    assert answer == text.replace(f"{literal} | end", f"{literal}[1] | end[2]")
    assert "─" in shown(answer)
    visible = literal.strip("`")
    assert re.search(rf"{re.escape(visible)}\[1\] +end", shown(answer))


@pytest.mark.parametrize("row", ["| Ctrl+` | Cmd+` |", "| $$ | $$ |", "|5$|10$|"])
def test_a_row_with_the_right_number_of_pipes_is_split_at_each(row):
    assert shown(f"|a|b|\n|-|-|\n{row}").splitlines()[-1].split() == row.replace("|", " ").split()


def test_a_pipe_is_escaped_only_in_a_row_whose_code_holds_a_tag():
    answer = cited("|a|\n|-|\n|`ls | wc`|\n|`cat <file> | wc`|", []).markdown
    assert answer == "|a|\n|-|\n|`ls | wc`|\n|`cat <file> \\| wc`|"
    assert "cat <file> | wc" in shown(answer)


def test_a_break_tag_breaks_a_line_in_a_cell_and_is_text_elsewhere():
    answer = cited("|a|b|\n|-|-|\n|one<br>two<BR />`<br>`|end|\n\nUse <br> here", []).markdown
    assert answer == "|a|b|\n|-|-|\n|one<br>two<BR />`<br>`|end|\n\nUse \\<br> here"
    assert shown(answer).splitlines()[2:] == ["one   end", "two", "<br>", "", "Use <br> here"]


def test_citing_makes_no_cells_for_short_rows():
    tracemalloc.start()
    try:
        cited(ragged(250), [])
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10_000_000


@pytest.mark.parametrize("columns", [10, 250])
def test_the_terminal_shows_a_table_of_mostly_missing_cells_as_text(columns):
    tokens = WebMarkdown(ragged(columns), Scrubber(), hyperlinks=False, width=80).tokens
    assert [token.type for token in tokens] == ["code_block"] * 10


@pytest.mark.parametrize("text", ["List<String>", "|a|\n|-|\n|List<String>|", "|a|\n|-|\n|List<String>|extra|"])
def test_the_terminal_shows_escaped_html_as_it_was_written(text):
    assert "List<String>" in shown(cited(text, []).markdown)
