import json
from dataclasses import replace

import pytest

from ask_google.answering.redirects import unresolved_links_warning
from ask_google.models import Citation, CitedAnswer, Source
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object, to_json
from ask_google.render.saved_links import redirect_links, with_real_links
from tests.fakes.gemini import REDIRECT

REAL = {f"{REDIRECT}a": "https://a.example/Cat_(pet)", f"{REDIRECT}a-b_c==": "https://b.example/?x=1&y=2"}
SOURCES = tuple(Source(n, f"site{n}.example", url) for n, url in enumerate(REAL, 1))
REPORT = CitedAnswer(
    question="Pets?", text="Cats purr.", sources=SOURCES, citations=(Citation(0, 10, (1, 2)),), run_id="r"
)


def test_the_result_is_the_report_as_it_would_have_been_written():
    resolved = replace(REPORT, sources=tuple(replace(source, url=REAL[source.url]) for source in SOURCES))
    assert redirect_links(answer_markdown(REPORT)) == list(REAL)
    assert with_real_links(answer_markdown(REPORT), REAL) == answer_markdown(resolved)
    assert "find again" not in answer_markdown(resolved)


def test_a_link_that_stays_keeps_its_search_and_the_notice():
    text = with_real_links(answer_markdown(REPORT), {f"{REDIRECT}a": "https://a.example/"})
    assert redirect_links(text) == [f"{REDIRECT}a-b_c=="]
    assert text.count("[find again]") == 1
    assert text.count("expire around") == 1


def test_links_are_found_in_json_and_wherever_an_edit_put_them():
    sources = json.loads(with_real_links(to_json(answer_object(REPORT)), REAL))["sources"]
    assert [source["url"] for source in sources] == list(REAL.values())
    edited = '[mine]({0} "title"), <{0}>, and {0}.\r\n[1]: {0}'
    assert with_real_links(edited.format(f"{REDIRECT}a"), REAL) == edited.format(REAL[f"{REDIRECT}a"])


@pytest.mark.parametrize(("before", "after"), [([], []), (["Cut off."], []), ([], ["Late."]), (["Cut."], ["Late."])])
@pytest.mark.parametrize("resolved_count", [1, 2])
def test_the_warning_about_unresolved_links_is_kept_true(before, after, resolved_count):
    report = replace(REPORT, warnings=(*before, unresolved_links_warning(2), *after))
    real_urls = dict(list(REAL.items())[:resolved_count])
    still_unresolved = [unresolved_links_warning(1)] if resolved_count == 1 else []
    expected = [*before, *still_unresolved, *after]

    assert json.loads(with_real_links(to_json(answer_object(report)), real_urls))["warnings"] == expected
    lines = with_real_links(answer_markdown(report), real_urls).splitlines()
    assert [line.removeprefix("> Warning: ") for line in lines if line.startswith(">")] == expected


@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \t\n"])
def test_the_notice_goes_however_an_editor_has_ended_the_lines(line_end):
    edited = answer_markdown(REPORT).replace("\n", line_end)
    expected = with_real_links(answer_markdown(REPORT), REAL).replace("\n", line_end)
    assert with_real_links(edited, REAL) == expected
