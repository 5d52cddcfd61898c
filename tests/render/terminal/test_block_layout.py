import pytest

from tests.render.screens import REDIRECT, text_on_screen

COMMAND = "docker run --rm -it " + "--volume /srv/data:/data " * 4 + "debian:13"


@pytest.mark.parametrize(
    "template",
    [
        "```sh\n{}\n```",
        "```no-such-language\n{}\n```",
        "Run:\n\n    {}",
        "1. Run:\n   ```sh\n   {}\n   ```\n2. Wait.",
        "* a\n  * ```\n    {}\n    ```",
        "> Run:\n> ```sh\n> {}\n> ```",
        "```sh\n{}",
    ],
)
def test_a_long_command_is_one_line_at_the_left_edge(template):
    assert COMMAND in text_on_screen(template.format(COMMAND)).lines


@pytest.mark.parametrize("language", ["", "make", "python", "robotframework"])
def test_code_keeps_its_tabs_its_indentation_and_its_blank_lines(language):
    code = ["all:", "\tcc main.c", "", "    done"]
    assert text_on_screen("\n".join([f"```{language}", *code, "```"])).lines == code


@pytest.mark.parametrize(
    "template", ["First run `{}`, then wait.", "* > Run (`{}`).", "| a | b |\n|-|-|\n| 1 | `{}` |"]
)
@pytest.mark.parametrize("code", [COMMAND, COMMAND[:69] + "x"])
def test_inline_code_is_never_broken(template, code):
    assert any(code in line for line in text_on_screen(template.format(code)).lines)


def test_code_with_tabs_is_highlighted():
    assert "\x1b[94mreturn" in text_on_screen("```go\n\treturn\n```").raw


def test_a_url_in_code_is_whole():
    assert text_on_screen(f"`curl {REDIRECT}`\n```\n{REDIRECT}\n```").lines == [f"curl {REDIRECT}", "", REDIRECT]


def test_lists_and_quotes_hang_and_no_line_is_padded():
    text = "# Title\n\n9. one two three four five six\n   * inner\n   *\n\n9. ten\n\n"
    text += "> quoted\n>\n> again\n\n---\nEnd  \nhere"
    assert text_on_screen(text, width=26).lines == [
        "Title",
        " 9. one two three four",
        "    five six",
        "     • inner",
        "     •",
        "10. ten",
        "",
        "▌ quoted",
        "",
        "▌ again",
        "",
        "─" * 26,
        "",
        "End",
        "here",
    ]


def test_a_table_aligns_its_columns_and_wraps_the_widest():
    text = "| Name | Size | Note |\n|-|-:|-|\n| 東京 | 7 | one two three four five |\n| b | 1000 | |"
    assert text_on_screen(text, width=26).lines == [
        "Name  Size  Note",
        "─" * 26,
        "東京     7  one two three",
        "            four five",
        "b     1000",
    ]


def test_a_centred_column_puts_an_odd_space_on_the_right():
    text = "| Status | End |\n|:-:|-|\n| old | x |"
    assert text_on_screen(text).lines[-1] == " old    x"


def test_a_table_that_would_break_its_code_is_shown_row_by_row():
    text = "| Tool | Run |\n|-|-|\n| pip | `pip install -U name` |\n| uv | `uv add name` |"
    lines = text_on_screen(text, width=24).lines
    assert lines == ["Tool: pip", "Run: pip install -U name", "", "Tool: uv", "Run: uv add name"]
