"""Apart from markers and Markdown's own syntax, each output holds the characters that the model wrote."""

import re
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.engines.protocol import Page, Support
from ask_google.render.markdown import answer_markdown
from tests.citations.citing import cited
from tests.markdown.test_formulas import FORMULAS
from tests.render.screens import answer, answer_on_screen, text_on_screen

LITERALS = [
    *[
        r"C:\Users\me\.config\_heron",
        r"C:\Users\<name>\AppData",
        r"C:\Program Files\<app>",
        r"\\host\share\$Recycle.Bin",
    ],
    *[r"..\..\_build", r"src\_private", r"src\**\*.js", r"%TEMP%\*", "D:\\backup\\", r"\d+\.\d+", r"app\[id]"],
    *["__init__.py", "__name__", "_private", "snake_case_name", "$_.Name", "2*3*4", "x**2", "(a+b)*(c+d)", "a[i]*b"],
    *["*.py,*.js", "**/node_modules/**", "src/**/*.ts", "*args", "**kwargs", "$5", "10$", "$HOME", "List<String>"],
]
MARKER = re.compile(r"\[9\]")

LAYOUTS = ["{}", "* {}", "> {}", "## {}", "| word | word |\n|-|-|\n| {} | word |"]


class Sample(NamedTuple):
    """What the model wrote, and what a terminal should show of it."""

    written: str
    visible: str


def as_literal(text):
    return Sample(written=text, visible=text)


def as_code(text):
    return Sample(written=f"`{text}`", visible=text)


def as_bold(text):
    return Sample(written=f"**{text}**", visible=text)


def windows_path(names):
    return "\\".join(["C:", *names])


def formula(delimiters, parts):
    return delimiters.format(r"\pi " + "".join(parts) + "y")


def has_no_escaped_pipe(text):
    r"""In a table, `\|` is Markdown's own syntax for a pipe, so it would not show as written."""
    return "\\|" not in text


names = st.from_regex(r"[._]{0,2}[a-z]{1,3}_{0,2}", fullmatch=True)
paths = st.lists(names, min_size=1, max_size=4).map(windows_path)
tex = st.lists(st.sampled_from(["x", "2", "*", "_i", "^*", r"\,", r"\{", r"\\", "|", r"\|", " + ", "~~"]), max_size=6)
formulas = st.builds(formula, st.sampled_from(["${}$", r"\({}\)", "$${}$$"]), tex)
commands = st.text("ab |*_$\\[]", max_size=8).filter(has_no_escaped_pipe).map("x{}y".format)
words = st.sampled_from(["word", "Café", "東京", "end."])
samples = st.one_of(
    (words | paths | formulas | st.sampled_from(LITERALS + FORMULAS)).map(as_literal),
    commands.map(as_code),
    (words | formulas).map(as_bold),
)


def without_safety_escapes(text):
    return text.replace("\\<", "<").replace("\\|", "|")


def squeezed(text):
    """Return a text without its markers and its whitespace."""
    return "".join(MARKER.sub("", text).split())


def outputs(text, claim_ends):
    """Return the Markdown and the terminal's text, cited with the marker `[9]`, which no sample holds."""
    pages = [Page(f"https://{n}.example/", "s") for n in range(9)]
    result = cited(text, [Support(0, text[:end], (8,)) for end in claim_ends], pages).result
    cited_answer = answer(result.text, markers=result.markers)
    screen = "\n".join(answer_on_screen(cited_answer, width=2000).lines[:-1])
    return answer_markdown(cited_answer).rpartition("\n")[0], screen


@given(st.lists(samples, min_size=1, max_size=6), st.sampled_from(LAYOUTS), st.lists(st.integers(0, 120), max_size=3))
def test_each_output_holds_what_the_model_wrote(parts, layout, claim_ends):
    text = layout.format(" and ".join(part.written for part in parts))
    visible = " and ".join(part.visible for part in parts)
    markdown, screen = outputs(text, claim_ends)
    assert without_safety_escapes(squeezed(markdown)) == without_safety_escapes(squeezed(text))
    assert squeezed(visible) in squeezed(screen)
    for part in parts:
        is_code_or_formula = part.written.startswith(("`", "\\(", "$\\", "$$"))
        if is_code_or_formula and "<" not in text:
            assert part.written in markdown


@pytest.mark.parametrize("text", LITERALS + FORMULAS)
def test_a_literal_shows_as_written_beside_itself(text):
    line = f"Use {text} and {text} here"
    assert text_on_screen(cited(line, []).markdown, width=200).lines == [line]


@pytest.mark.parametrize(
    ("text", "visible", "bold"),
    [
        ("**注意：**最新版です。", "注意：最新版です。", "注意："),
        ("これは**「最新」**です", "これは「最新」です", "「最新」"),
        ("**Python(3.14)**은 빠르다", "Python(3.14)은 빠르다", "Python(3.14)"),
        ("Python**很快**。", "Python很快。", "很快"),
        ("$5 **and** $10", "$5 and $10", "and"),
        ("**Redis**/**Valkey**(new)", "Redis/Valkey(new)", "Valkey"),
        ("**API**s", "APIs", "API"),
        (r"In **C:\Temp\** now", r"In C:\Temp\ now", "C:\\Temp\\"),
        ("**__init__.py**", "__init__.py", "__init__.py"),
        ("**.env** *a* _b_ ~~c~~", ".env a _b_ c", ".env"),
        (r"\*two words\* for \$5 \[see below\] **x**", "*two words* for $5 [see below] x", "x"),
    ],
)
def test_markdown_is_still_markdown(text, visible, bold):
    screen = text_on_screen(text)
    assert screen.lines == [visible]
    assert f"\x1b[1m{bold}\x1b[0m" in screen.raw


@pytest.mark.parametrize(("opening", "closing"), [("$$", "$$"), (r"\[", r"\]")])
def test_a_displayed_formula_keeps_its_lines(opening, closing):
    lines = [opening, r"a_1 \\", "- b_1", "=", "* c", closing]
    assert text_on_screen("\n".join(["So:", *lines])).lines == ["So:", "", *lines]


def test_an_escaped_pipe_in_a_cell_is_a_pipe_except_in_a_formula_or_a_quoted_pattern():
    text = "|a|\n|-|\n" + r"| x \| y `grep 'a\|b' \| wc` $\|v\|$ |"
    assert text_on_screen(text).lines[-1] == r"x | y grep 'a\|b' | wc $\|v\|$"
