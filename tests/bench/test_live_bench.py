import subprocess
import sys

from tests.bench.live import QUESTIONS
from tests.conftest import sent_text
from tests.fakes.gemini import REDIRECT, failure, grounded, ungrounded, without_metadata
from tests.generated import ROOT


def bench(reply, *options):
    command = [sys.executable, "-m", "tests.bench", "--live", *options]
    return subprocess.run(command, input=reply, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)


def test_it_states_the_cost_and_sends_nothing_without_a_yes(gemini):
    result = bench("", "--thinking", "low", "--thinking", "high")
    assert "80 questions with your key, for about $3." in result.stderr
    assert result.returncode == 1
    assert gemini.requests == []


def test_it_counts_each_step(gemini):
    def untidy(request):
        number = next(n for n, question in enumerate(QUESTIONS) if sent_text(request).endswith(question))
        second_try = grounded() if sent_text(request) != QUESTIONS[number] else ungrounded()
        odd = [without_metadata(f"Yes ([a.org]({REDIRECT}a))."), second_try, second_try, without_metadata()]
        return [*odd, ungrounded(), failure(409), *[grounded()] * 14][number]

    gemini.will(untidy)
    table = bench("y\n").stdout
    for row in (
        "| Measure | flash, default thinking | flash-lite, default thinking |",
        "| Google's metadata | 70% | 70% |",
        "| Written links | 5% | 5% |",
        "| Asked again | 10% | 10% |",
        "| Searched, no sources | 5% | 5% |",
        "| No search reported | 5% | 5% |",
        "| Failed | 5% | 5% |",
        "| Searches | 19 | 19 |",
    ):
        assert row in table
