import os
import shutil
import subprocess
import sys

import pytest

from tests.bench import live, live_questions
from tests.bench.live_questions import QUESTIONS, FalsePremise, LatestVersion, latest_version
from tests.conftest import sent_text
from tests.fakes.gemini import REDIRECT, failure, grounded, ungrounded, without_metadata
from tests.fakes.server import Server, html_reply, json_reply
from tests.generated import ROOT

LATEST = "5.2.0"


@pytest.fixture
def registries(monkeypatch):
    """PyPI has the same latest version of every package, and npm cannot be reached."""

    def look_up(registry, package):
        return LATEST if registry == "PyPI" else None

    monkeypatch.setattr(live_questions, "latest_version", look_up)


def table(title, thinking_levels=None):
    rows = live.report(thinking_levels, is_agreed=True)[title]
    return [[str(cell) for cell in row] for row in rows]


def question_of(request):
    return next(question for question in QUESTIONS if sent_text(request).endswith(question.text))


def test_it_states_the_cost_and_sends_nothing_without_a_yes(gemini):
    command = [sys.executable, "-m", "tests.bench", "--live", "--thinking", "low", "--thinking", "high"]
    result = subprocess.run(command, input="", cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)
    assert "96 questions with your key, for about $4." in result.stderr
    assert result.returncode == 1
    assert gemini.requests == []


@pytest.mark.parametrize(
    ("answer", "is_correct"),
    [
        ("Django **5.2.0**, released in April.", True),
        ("It is v5.2.", True),
        ("As of 4.1.2027, it is 5.2.0.", True),
        ("5.2.1", False),
        ("15.2.0", False),
        ("5.20", False),
        ("The latest is 5.1.4, and 5.2.0 is planned.", False),
        ("I could not confirm it.", False),
    ],
)
def test_a_version_is_correct_only_if_the_answer_leads_with_it(answer, is_correct):
    assert LatestVersion("PyPI", "django").is_correct(answer, LATEST) == is_correct


def test_it_grades_each_kind_of_question_at_two_thinking_levels(gemini, registries):
    def right_only_with_much_thinking(request):
        question = question_of(request)
        if "HIGH" not in request.body.decode():
            return ungrounded("It is 4.0, for just the reason that you give.")
        return grounded(f"No: {question.truth}." if isinstance(question, FalsePremise) else f"It is {LATEST}.")

    gemini.will(right_only_with_much_thinking)
    rows = table("Answers", ["low", "high"])
    correct_and_sourced = {(row[0], row[1]): row[2:4] for row in rows}
    for tier in ("flash", "flash-lite"):
        assert correct_and_sourced[f"{tier}, low thinking", "latest version"] == ["0 of 4", "0 of 8"]
        assert correct_and_sourced[f"{tier}, high thinking", "latest version"] == ["4 of 4", "8 of 8"]
        assert correct_and_sourced[f"{tier}, low thinking", "false premise"] == ["0 of 4", "0 of 4"]
        assert correct_and_sourced[f"{tier}, high thinking", "false premise"] == ["4 of 4", "4 of 4"]
        assert correct_and_sourced[f"{tier}, high thinking", "how-to"] == ["not graded", "4 of 4"]
        assert correct_and_sourced[f"{tier}, high thinking", "all"] == ["8 of 8", "24 of 24"]
    mean_cost = rows[-1][-1]
    assert mean_cost == "$0.014"  # Each answer made one search.


def test_it_counts_where_the_sources_came_from(gemini, registries):
    def untidy(request):
        question = question_of(request)
        is_first_try = sent_text(request) == question.text
        sourced_on_second_try = ungrounded() if is_first_try else grounded()
        odd_replies = [
            without_metadata(f"Yes ([a.org]({REDIRECT}a))."),
            sourced_on_second_try,
            sourced_on_second_try,
            without_metadata(),
            ungrounded(),
            failure(409),
        ]
        return dict(zip(QUESTIONS, odd_replies, strict=False)).get(question, grounded())

    gemini.will(untidy)
    assert table("Sources and silences")[:8] == [
        ["Measure", "flash, default thinking", "flash-lite, default thinking"],
        ["Google's metadata", "18 of 24", "18 of 24"],
        ["Written links", "1 of 24", "1 of 24"],
        ["Asked again", "2 of 24", "2 of 24"],
        ["Searched, no sources", "1 of 24", "1 of 24"],
        ["No search reported", "1 of 24", "1 of 24"],
        ["Failed", "1 of 24", "1 of 24"],
        ["Searches", "23", "23"],
    ]


def test_pip_gives_the_latest_stable_version(env):
    with Server() as index:
        env(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=index.url)
        files = [f"demo-{version}.tar.gz" for version in ("1.9", "1.10", "2.0rc1")]
        index.will(html_reply("".join(f'<a href="{name}">{name}</a>' for name in files)))
        assert latest_version("PyPI", "demo") == "1.10"
        index.will(html_reply("", 404))
        assert latest_version("PyPI", "missing") is None


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_npm_gives_the_version_that_is_tagged_latest(env):
    with Server() as registry:
        env(npm_config_registry=registry.url)
        versions = {version: {"name": "demo", "version": version} for version in ("1.2.3", "2.0.0-beta")}
        registry.will(json_reply({"name": "demo", "dist-tags": {"latest": "1.2.3"}, "versions": versions}))
        assert latest_version("npm", "demo") == "1.2.3"
