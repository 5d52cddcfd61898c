"""Working in rounds: what a batch says beforehand, a few rows at a time, and its summary."""

import re
import sys
import tracemalloc
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart
from typer.testing import CliRunner

from ask_google.engines.gemini.engine import GeminiEngine
from ask_google.models import REDIRECTS
from tests.batch.batching import (
    BOOK,
    JOURNAL,
    OUT,
    TABLE,
    asked,
    batch,
    column,
    echo,
    numbered,
    records,
    saved,
    table,
    typed,
)
from tests.conftest import cli, sent_text
from tests.fakes.gemini import REDIRECT, extracted, failure, grounded, ungrounded


@pytest.fixture
def terminal(monkeypatch):
    """Makes stdin and stderr terminals."""

    def is_terminal(stream):
        return stream.name != "<stdout>"

    with CliRunner().isolation():
        monkeypatch.setattr(type(sys.stderr), "isatty", is_terminal, raising=False)


def test_a_limit_asks_only_the_next_rows(gemini):
    gemini.will(echo)
    assert "2 rows would be asked" in batch(numbered(5), "-o", TABLE, "--limit", 2, "--dry-run").stdout
    for done in (2, 4, 5):
        result = batch(numbered(5), "-o", TABLE, "--limit", 2)
        assert result.exit_code == 0
        assert asked(gemini) == [f"q{number}" for number in range(done)]
        assert column("error") == [""] * done + ["Not asked yet."] * (5 - done)
        assert ("Run it again" in result.stderr) == (done < 5)
    assert "--limit is only for --batch" in cli("ask", "--limit", 2, "q").stderr


def test_only_the_first_run_mentions_googles_terms(gemini):
    first, second = (batch(numbered(4), "-o", TABLE, "--limit", 2).stderr for _ in range(2))
    assert first.count("Google's terms restrict collecting") == 1
    assert "terms" not in second


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_it_says_beforehand_that_rows_are_hidden_and_that_a_chart_is_in_the_way(gemini, options):
    book = openpyxl.Workbook()
    for text in ("question", "a", "b", "c"):
        book.active.append([text])
    book.active.row_dimensions[3].hidden = True
    book.active.add_chart(BarChart(), "C2")
    stderr = batch(saved(book), "-o", BOOK, *options, name="in.xlsx").stderr
    assert "1 of 3 rows is hidden or filtered out" in stderr
    assert stderr.count("chart") == 1


def test_the_hidden_rows_of_a_saved_workbook_are_its_own(gemini):
    batch(numbered(3), "-o", BOOK, "--limit", 1)
    book = openpyxl.load_workbook(BOOK)
    book.active.row_dimensions.group(3, 4, hidden=True)
    book.save(BOOK)
    assert "2 of 3 rows are hidden" in batch(numbered(3), "-o", BOOK).stderr


def test_the_summary_speaks_of_the_spreadsheet(gemini):
    def reply(request):
        name = sent_text(request).split()[-1]
        if "tools" in request.json:
            special_replies = {"down": failure(409), "memory": ungrounded("It is 9.")}
            return special_replies.get(name, grounded("It is 9."))
        return extracted({"latest": [] if name == "odd" else "9", "owner": "Ann"}, latest="It is 9.")

    gemini.will(reply)
    text = "Packages\n\nid,Package\n1,rich\n2,down\n\n3,memory\n4,odd\n5,down\n6,later\n"
    lines = batch(text, "-o", TABLE, "--limit", 4, "--schema", "latest, owner", "{Package}").stderr.splitlines()
    assert lines[-7].startswith("2 answered, 3 failed, 1 left · 2 searches")
    assert lines[-7].endswith(" at list price")
    assert lines[-6:] == [
        "out.csv has answers for 2 of 6 rows.",
        "Rows 3 and 6 failed: Gemini rejected the request (409): It failed.",
        "Row 5 failed: The answer is kept, but it did not fit the fields of --schema.",
        "1 answer has no source: row 4.",
        "1 other value has no source: row 2.",
        "Run it again to continue: it asks only the 4 rows that are not answered.",
    ]


def test_the_advice_on_adding_a_field_works(gemini):
    gemini.will(typed({"latest": "9"}))
    batch("Package\nrich\n", "-o", TABLE, "--schema", "latest", "{Package}")
    refusal = batch("Package\nrich\n", "-o", TABLE, "--schema", "latest, owner", "{Package}").stderr
    source, output = re.search(r'--batch "(.+)" -o "(.+)", with only the new field', refusal).groups()
    gemini.will(typed({"owner": "Ann"}))
    assert cli("ask", "-m", "flash", "--batch", source, "-o", output, "--schema", "owner", "{Package}").exit_code == 0
    assert [(row["latest"], row["owner"]) for row in table(Path(output))] == [("9", "Ann")]


@pytest.mark.parametrize(
    ("options", "typed_in", "is_asked", "rows"),
    [([], "y\n", True, 30), ([], "\n", True, 0), (["--yes"], "", False, 30), (["--limit", 3], "", False, 3)],
)
def test_a_terminal_is_asked_above_a_dollar(gemini, terminal, options, typed_in, is_asked, rows):
    Path("in.csv").write_text(numbered(30))
    result = cli("ask", "-m", "flash", "--batch", "in.csv", "-o", TABLE, *options, stdin=typed_in)
    assert (
        bool(
            re.search(r"30 rows would be asked, at a likely cost of ~\$1\.\d\d at list price.*\nStart\?", result.stderr)
        )
        == is_asked
    )
    assert len(gemini.searches) == rows
    assert result.exit_code == (0 if rows else 1)
    assert TABLE.exists() == JOURNAL.exists() == bool(rows)


@pytest.mark.parametrize("setting", ["ASK_GOOGLE_DAILY_SEARCH_LIMIT", "ASK_GOOGLE_MONTHLY_SEARCH_LIMIT"])
@pytest.mark.parametrize("options", [[], ["--yes"], ["--dry-run"]])
def test_it_says_beforehand_that_it_will_not_fit_the_limit(gemini, env, setting, options):
    env(**{setting: 20})
    first = batch(numbered(10), "-j", 1, *options).stderr.splitlines()[0]
    assert re.match(rf"Warning: 10 rows need about 30 searches, and 20 of .* 20 are left.*{setting}", first)
    assert "Warning" not in batch(numbered(10), "--limit", 3, *options).stderr


@pytest.mark.parametrize("output", [OUT, TABLE])
def test_links_are_replaced_in_a_finished_batch_with_no_question(gemini, monkeypatch, output):
    looked_up = []

    async def real_urls(engine, urls, time_left_s):
        looked_up.extend(urls)
        return {url: url.replace(REDIRECT, "https://page.example/") for url in urls if not url.endswith("q1")}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    gemini.will(lambda request: grounded(url=REDIRECT + sent_text(request)))
    batch(numbered(2), "-o", output)
    before = output.read_bytes()
    batch(numbered(2), "-o", output, "--resolve-links", "--dry-run")
    batch(numbered(2), "-o", output)
    assert not looked_up
    result = batch(numbered(2), "-o", output, "--resolve-links")
    assert result.exit_code == 0
    assert len(gemini.requests) == 2
    assert "1 link is replaced with the page's own address." in result.stderr
    assert "1 link could not be resolved." in result.stderr
    batch(numbered(2), "-o", output)
    assert output.read_bytes() == before.replace(f"{REDIRECT}q0".encode(), b"https://page.example/q0") != before


def test_it_says_how_many_links_of_new_answers_were_left_until_they_are_resolved(gemini, monkeypatch):
    pages = {}

    async def real_urls(engine, urls, time_left_s):
        return {url: pages[url] for url in urls if url in pages}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    gemini.will(grounded(url=f"{REDIRECT}a"))
    assert "2 links could not be resolved." in batch(numbered(2), "-o", TABLE, "--resolve-links").stderr
    assert "1 link could not be resolved." in column("warnings")[0]
    pages[f"{REDIRECT}a"] = "https://page.example/"
    assert "could not" not in batch(numbered(2), "-o", TABLE, "--resolve-links").stderr
    assert column("warnings") == ["", ""]


def test_a_line_has_the_date(gemini):
    [line] = records(batch(numbered(1)).stdout)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", line["asked_at"])


def test_resuming_holds_little_more_than_the_journal_in_memory(gemini):
    gemini.will(grounded("A sentence of some length. " * 100))
    batch(numbered(1), "-o", TABLE)
    [line] = [line for line in JOURNAL.read_bytes().splitlines(keepends=True) if b'"q0"' in line]
    JOURNAL.write_bytes(b"".join(line.replace(b'"q0"', b'"q%d"' % number) for number in range(1000)))
    TABLE.unlink()
    tracemalloc.start()
    try:
        assert batch(numbered(1000), "-o", TABLE).stderr.startswith("1,000 of 1,000 rows")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * JOURNAL.stat().st_size


def test_replacing_links_keeps_to_the_users_timeout(gemini, env, monkeypatch):
    async def real_urls(engine, urls, time_left_s):
        timeouts.append(time_left_s)
        return {}

    timeouts = []
    gemini.will(grounded(url=f"{REDIRECTS}a"))
    batch(numbered(1), "-o", OUT)
    env(ASK_GOOGLE_TIMEOUT_MS=1500)
    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    batch(numbered(1), "-o", OUT, "--resolve-links")
    assert timeouts == [1.5]
