from markdown_it import MarkdownIt

from ask_google.render.markdown import warning_lines


def test_a_warning_that_quotes_the_web_stays_text():
    html = MarkdownIt().render(warning_lines([r"Could not read ![x](https://a.example) \<img src=x> [y](js:z) [4]"]))
    assert r"![x](https://a.example) \&lt;img src=x&gt; [y](js:z) [4]</p>" in html
