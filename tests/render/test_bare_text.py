import pytest

from ask_google.render.bare_text import bare_text


@pytest.mark.parametrize("markup", ["**{}**", "`{}`", "`` {} ``", "**`{}`**", "\n**{}**\n"])
@pytest.mark.parametrize("value", ["24.21.0", "npm ci", "東京", "snake_case", "List<T> &amp;", r"C:\Users\.config"])
def test_a_single_span_loses_its_markup_and_nothing_else(markup, value):
    assert bare_text(markup.format(value)) == value


@pytest.mark.parametrize(
    "text", ["**a** or **b**", "`a` or `b`", "Use **24**", "**24** is out", "__init__", "**kwargs", "```sh\nls\n```"]
)
def test_any_other_text_stays_as_it_is(text):
    assert bare_text(text) == text
