import pytest
from markdown_it import MarkdownIt

from ask_google.engines.protocol import Support
from ask_google.render.markdown import answer_markdown
from tests.citations.citing import cited
from tests.render.screens import answer, text_on_screen


def code_and_headings(markdown):
    """Return the content of each code block and the tag of each heading, as a CommonMark renderer finds them."""
    parts = []
    for token in MarkdownIt().parse(markdown):
        if token.type == "fence":
            parts.append(token.content.strip())
        elif token.type == "heading_open":
            parts.append(token.tag)
    return parts


@pytest.mark.parametrize("fence", ["```", "~~~~"])
@pytest.mark.parametrize("closing_indent", range(9))
@pytest.mark.parametrize(("lead", "indent"), [("Run:", 0), ("Run:", 2), ("1. Run:", 3), ("*   Run:", 4)])
def test_a_block_ends_at_its_closing_fence_however_that_is_indented(lead, indent, closing_indent, fence):
    block = f"{lead}\n{' ' * indent}{fence}sh\n{' ' * indent}ls\n{' ' * closing_indent}{fence}\n\n"
    text = f"{block}{block}Done."
    result = cited(text, [Support(0, text[: text.index("ls") + 2], (0,)), Support(0, text, (1,))]).result
    markdown = answer_markdown(answer(result.text, markers=result.markers, sources=result.sources))
    assert code_and_headings(markdown) == ["ls", "ls", "h2"]
    assert markdown.count(fence) == 4
    assert "[1]" in markdown
    assert "Done.[2]" in markdown
    assert fence not in text_on_screen(text).raw


@pytest.mark.parametrize("text", ["```md\n1. Run:\n    ```sh\n    ls\n    ```\n```", "````\n```\nls\n```\n````"])
def test_fences_inside_code_are_code(text):
    assert cited(text, []).markdown == text
    assert answer_markdown(answer(text)).startswith(f"{text}\n\n")


@pytest.mark.parametrize("text", ["```sh\nls", "  ~~~~\nls", "- ```\n  ls", "> ```\n> ls", "- ```\n  ls\n```"])
def test_a_block_that_is_cut_off_does_not_swallow_the_sources(text):
    sources = cited("", []).result.sources
    markdown = answer_markdown(answer(text, sources=sources))
    assert code_and_headings(markdown) == ["ls", "h2"]
