import json
import os
import re
import signal
import subprocess
import threading
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from tests.cli.commands import command_paths
from tests.conftest import KEY, ask_json, cli, eventually, posix_only, sent_text, spawn
from tests.fakes.gemini import chunk, event, failure, grounded, metadata, support
from tests.fakes.server import HANG, Reply


def test_markdown_output(gemini):
    result = cli("ask", "latest", "Node", "LTS")
    assert result.exit_code == 0
    assert result.stderr == ""
    assert re.sub(r"\d+\.\ds|\d{4}-\d\d-\d\d", "T", result.stdout) == (
        "Node 24 is the current LTS.[1]\n\n## Sources\n1. [nodejs.org](https://nodejs.org/en)\n\n"
        "## Search queries performed\n- node lts\n\n"
        "model=auto→flash-lite · router=local · asked T · T · 1 search · ~$0.014 at list price\n"
    )


def test_json_output(gemini):
    gemini.will(grounded("Café.", modelVersion="gemini-3.6-flash"))
    before = time.time() - 2  # The printed time is in whole seconds.
    result = ask_json("-m", "flash", "q")
    assert before <= datetime.fromisoformat(result.pop("asked_at")).timestamp() <= time.time()
    assert result["diagnostics"].pop("duration_ms") >= 0
    assert result["usage"].pop("cost_usd") > 0.014
    assert result == {
        "id": 1,
        "question": "q",
        "answer": "Café.[1]",
        "text": "Café.",
        "sources": [{"n": 1, "title": "nodejs.org", "url": "https://nodejs.org/en"}],
        "citations": [{"start": 0, "end": 5, "sources": [1]}],
        "search_queries": ["node lts"],
        "search_suggestions": [{"query": "node lts", "url": "https://www.google.com/search?q=node+lts"}],
        "grounding_status": "grounded",
        "cut_off": False,
        "warnings": [],
        "usage": {"searches": 1, "input_tokens": 100, "output_tokens": 60},
        "diagnostics": {
            "requested_model": "flash",
            "model": "flash",
            "served_model": "gemini-3.6-flash",
            "attempts": 1,
        },
    }


def test_the_request_is_ours_whatever_the_sdks_variables_say(gemini, env):
    env(GOOGLE_GENAI_USE_VERTEXAI="true", GOOGLE_GENAI_API_VERSION="v1", GOOGLE_GENAI_CLIENT_MODE="replay")
    ask_json("-m", "models/gemini-helium", stdin="From stdin\r\n")
    (request,) = gemini.requests
    assert request.target == "/v1beta/models/gemini-helium:streamGenerateContent?alt=sse"
    assert request.headers["x-goog-api-key"] == KEY
    assert sent_text(request) == "From stdin"
    assert request.json["tools"] == [{"googleSearch": {}}]
    assert request.json["generationConfig"] == {}
    assert date.today().isoformat() in str(request.json["systemInstruction"])


def test_thoughts_split_metadata_and_split_surrogates(gemini):
    text = "One 🎉. Two."
    first = metadata([chunk("https://a.example"), {}], [support(text, "One 🎉.", 0)], ["a"])
    second = metadata([chunk("https://b.example")], [support(text, "Two.", 2)], ["b", "a", ""])
    thought = {"text": "Hidden", "thought": True}
    steps = [event(parts=[thought, {"text": "One "}, {"text": "\ud83c"}], grounding={}), event("\udf89.", None, first)]
    gemini.will(Reply([*steps, event(" Two.", None, second), event("", "STOP")]))
    result = ask_json("-m", "flash", "q")
    assert result["answer"] == "One 🎉.[1] Two.[2]"
    assert result["search_queries"] == ["a", "b"]
    assert result["usage"]["searches"] == 2


def test_sources_without_spans(gemini):
    gemini.will(Reply([event("Text.", "STOP", metadata([chunk("https://a.example")]))]))
    assert ask_json("--require-sources", "-m", "flash", "q")["grounding_status"] == "sources_only"


@pytest.mark.parametrize("form", [[], ["--json"], ["--verbose"]])
def test_web_text_stays_text_and_keys_stay_out(gemini, form):
    nasty = f"\x1b]0;title\x07\x9b2J\ud800 {KEY} x](https://evil.example)\n# Heading"
    grounding = metadata([chunk(f"https://a.example/)?key={KEY}\x1b", nasty)], [], [nasty])
    gemini.will(failure(500, nasty), Reply([event(nasty, "STOP", grounding, modelVersion=nasty)]))
    result = cli("ask", "-m", "flash", *form, f"is {KEY} valid")
    assert result.exit_code == 0
    assert not re.search(rf"[\x1b\x9b\x07]|\\u001b|\\ud800|{KEY}", result.output)
    assert KEY not in sent_text(gemini.requests[0])
    if not form:
        assert "x\\](https://evil.example) # Heading](<https://a.example/)?key=[redacted]>)\n" in result.stdout


def test_a_shadowed_key_in_a_question_is_not_sent(gemini, home):
    (home / ".env").write_text("GOOGLE_API_KEY=AQ.an-older-key-0123456789")
    ask_json("-m", "flash", "is AQ.an-older-key-0123456789 valid")
    assert sent_text(gemini.requests[0]) == "is [redacted] valid"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "The question is empty"),
        (["x" * 4001], "the limit is 4000"),
        (["-m", "flahs", "q"], "Use auto, flash or flash-lite"),
        (["--thinking", "deep", "q"], "minimal, low"),
        *[(["--since", when, "q"], "at least a day") for when in ("12h", "0d", "2999-01-01", "99999y", "01/02/2026")],
        (["--output", "out", "q"], "only for --batch"),
        (["-q", "q"], "--quiet does not go with --json"),
        (["-q", "--batch", "rows.txt"], "--quiet does not go with --batch"),
        (["-c", "--batch", "rows.txt"], "--batch takes no --continue"),
        (["--batch", "-", "-f", "-"], "both the batch and its context"),
        (["--site", "not a site", "q"], "--site cannot be"),
        (["--exclude-site", "not a site", "q"], "--exclude-site cannot be"),
        (["--schema", "a=b", "q"], "--schema cannot have the field"),
        (["--schema", "", "q"], "--schema has no fields"),
        (["--schema", "missing.json", "q"], "--schema cannot be read from missing.json"),
        (["--timeout", "0", "q"], "--timeout cannot be"),
        (["--encoding", "klingon", "q"], "--encoding cannot be"),
        (["what", "does", "rm", "-rf", "do"], "put the question in quotes"),
        (["what", "does", "df", "-h", "do"], "put them in quotes"),
        (["--nonsense", "q"], "No such option"),
        (["what", "does", "grep", "-v", "do"], "put them in quotes"),
        (["how", "does", "ln", "-s", "work"], "put the question in quotes"),
        (["-j", "0", "q"], "--jobs"),
    ],
)
def test_bad_input_sends_nothing(gemini, arguments, words):
    result = cli("ask", "--json", *arguments)
    assert result.exit_code == 2
    assert json.loads(result.stdout)["error"]["category"] == "INPUT_ERROR"
    assert words in result.stderr
    assert len(result.stderr.splitlines()) == 2
    assert gemini.requests == []


@pytest.mark.parametrize("arguments", [["--json", "ask", "q"], ["aks", "--json"], ["history", "--nonsense", "--json"]])
def test_a_mistyped_command_line_is_bad_input_at_every_level(arguments):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert json.loads(result.stdout)["error"]["category"] == "INPUT_ERROR"
    assert len(result.stderr.splitlines()) == 2


def test_without_a_key():
    result = cli("ask", "q")
    assert result.exit_code == 3
    assert result.stdout == ""
    assert "[AUTH_ERROR]" in result.stderr
    assert "aistudio.google.com" in result.stderr
    assert "./.env and ~/.env" in result.stderr


@pytest.mark.parametrize(("since", "hours"), [("1d", 25), ("7d", 168), ("2w", 336), (date.today().isoformat(), 25)])
def test_since(gemini, since, hours):
    ask_json("-m", "flash", "--since", since, "q")
    window = gemini.requests[0].json["tools"][0]["googleSearch"]["timeRangeFilter"]
    start, end = (datetime.fromisoformat(time) for time in sorted(window.values()))
    assert end - start == timedelta(hours=hours)
    assert end.microsecond == 0
    assert end <= datetime.now(UTC)


def test_thinking_levels(gemini, env):
    env(ASK_GOOGLE_THINKING_LEVEL_FLASH="high")

    def level_sent(*arguments):
        ask_json(*arguments, "q")
        return list(gemini.requests[-1].json["generationConfig"].get("thinkingConfig", {}).values())

    assert level_sent("-m", "flash") == ["HIGH"]
    assert level_sent("-m", "flash", "--thinking", "LOW") == ["LOW"]
    assert level_sent("-m", "flash-lite") == []


def test_a_url_in_the_question_is_read_and_a_failure_is_a_warning(gemini):
    status = {"retrievedUrl": "https://a.example", "urlRetrievalStatus": "URL_RETRIEVAL_STATUS_PAYWALL"}
    gemini.will(grounded().after(event("", candidate={"urlContextMetadata": {"urlMetadata": [status]}})))
    assert ask_json("Summarise https://a.example")["warnings"] == ["Gemini could not read https://a.example (paywall)."]
    ask_json("why?", stdin="see https://a.example")
    url_in_question, url_in_context = gemini.searches
    assert {"urlContext": {}} in url_in_question.json["tools"]
    assert {"urlContext": {}} not in url_in_context.json["tools"]


def test_piped_output_is_utf8_whatever_the_code_page(gemini, env):
    env(PYTHONIOENCODING="cp1252", LC_ALL="C")
    gemini.will(grounded("東京"))
    stdout, stderr = spawn("ask", "-m", "flash", "q").communicate(timeout=60)
    assert stdout.decode().splitlines()[0] == "東京[1]"
    assert stderr == b""


def test_a_reader_that_leaves_early_causes_no_traceback(gemini):
    gemini.will(grounded("word " * 100_000))
    with spawn("ask", "-m", "flash", "q") as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait(60) == 0


@posix_only
def test_ctrl_c(gemini):
    gemini.will(Reply([event("Part"), HANG]))
    with spawn("ask", "-m", "flash", "q") as process:
        eventually(lambda: gemini.searches)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=20)
        assert stdout == b""
        assert stderr == b""
        assert process.returncode == 130
    assert json.loads(cli("usage", "--json").stdout)["total"]["searches"] == 3  # It never reported its queries.


@posix_only
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error_without_a_traceback(gemini):
    with Path("/dev/full").open("w") as full, spawn("ask", "--json", "-m", "flash", "q", stdout=full) as process:
        assert len(process.stderr.readlines()) == 2
        assert process.wait(60) == 1


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_reported_searches_are_recorded_when_the_process_is_told_to_stop(gemini, name):
    gemini.will(Reply([event("Part", None, metadata(queries=["a", "b"])), HANG]))
    with spawn("ask", "-m", "flash", "q") as process:
        eventually(lambda: gemini.searches)
        first_event_is_read_by = gemini.searches[0].time + 1
        eventually(lambda: time.monotonic() > first_event_is_read_by)
        process.send_signal(getattr(signal, name))
        assert process.wait(20) == 128 + getattr(signal, name)
    total = json.loads(cli("usage", "--json").stdout)["total"]
    assert total["searches"] == 2
    assert total["assumed_searches"] == 0


def test_a_quoted_question_needs_no_command(gemini):
    assert cli("latest node lts", "-q").stdout == "Node 24 is the current LTS.\n"
    assert sent_text(gemini.searches[0]) == "latest node lts"


def test_an_unknown_word_costs_nothing_and_shows_the_ask_form(gemini):
    assert 'ask-google "latest node"' in cli("latest", "node").stderr
    assert "Did you mean 'history'?" in cli("histroy").stderr
    assert gemini.requests == []


def test_both_instructions_are_sent(gemini, env):
    env(ASK_GOOGLE_INSTRUCTIONS="I use Debian.")
    ask_json("-s", "Be brief.", "-m", "flash", "q")
    assert "I use Debian.\nBe brief." in gemini.searches[0].json["systemInstruction"]["parts"][0]["text"]


def test_quiet_leaves_only_the_text_on_stdout(gemini):
    gemini.will(
        Reply([event("24.1", "MAX_TOKENS", metadata([chunk("https://a.example", "a")], [support("24.1", "24.1", 0)]))])
    )
    result = cli("ask", "-q", "-m", "flash", "q")
    assert result.stdout == "24.1\n"
    assert result.stderr.startswith("Warning: The answer is cut off")
    assert "\n[1] a https://a.example\nSearched: node lts\n" in result.stderr


def test_timeout(gemini):
    gemini.will(Reply([HANG]))
    result = cli("ask", "--timeout", "0.5", "-m", "flash", "q")
    assert result.exit_code == 5
    assert "within 0.5 s" in result.stderr


@pytest.mark.parametrize("trouble", [pytest.param("closed", marks=posix_only), "broken"])
@pytest.mark.parametrize("form", ["--json", "--quiet"])
def test_a_stderr_that_takes_nothing_leaves_the_answer_alone(gemini, trouble, form):
    reader, writer = os.pipe()
    os.close(reader)

    def close_stderr():
        os.close(2)

    stderr = {"preexec_fn": close_stderr} if trouble == "closed" else {"stderr": writer}
    with spawn("ask", form, "why?", stdin=subprocess.PIPE, **stderr) as process:
        stdout, _ = process.communicate(b"a log", timeout=60)
    os.close(writer)
    assert process.returncode == 0
    text = json.loads(stdout)["text"] if form == "--json" else stdout.decode().strip()
    assert text == "Node 24 is the current LTS."


def test_no_help_shows_a_python_type_or_a_gap_between_examples():
    for path in command_paths():
        page = cli(*path, "--help").stdout
        assert not re.search(r"<(?:bool|str|int|float|list)", page), path
        assert all(line.strip() for line in page.split("Examples:")[1].strip().splitlines()), path


def test_require_sources_wants_one_on_a_named_site(gemini):
    assert ask_json("--require-sources", "--site", "python.org", "--site", "nodejs.org", "q")["on_site_sources"] == [1]
    off_site = cli("ask", "--require-sources", "--site", "python.org", "q")
    assert off_site.exit_code == 6
    assert "No source is on python.org" in off_site.stdout


def test_an_excluded_site_is_a_warning(gemini):
    assert "on an excluded site" in ask_json("--exclude-site", "https://nodejs.org/en", "q")["warnings"][0]


@posix_only
def test_under_nohup_a_hang_up_does_not_stop_the_answer(gemini):
    hung_up = threading.Event()
    gemini.will(grounded().after(hung_up, 0.2))

    def ignore_hang_up():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with spawn("ask", "-m", "flash", "q", preexec_fn=ignore_hang_up) as process:
        eventually(lambda: gemini.searches)
        process.send_signal(signal.SIGHUP)
        hung_up.set()
        assert process.wait(20) == 0


def test_the_estimate_for_research_says_that_it_is_at_list_price():
    assert "is likely to cost $1 to $3 at list price." in cli("research", "--dry-run", "q").stderr


@pytest.mark.parametrize("markup", ["**{}**", "`{}`"])
@pytest.mark.parametrize("value", ["List<String>", "table[1](x)", "vec![1]", r"C:\Users\.config"])
def test_quiet_prints_a_lone_span_without_the_escapes_that_we_added(gemini, markup, value):
    gemini.will(grounded(markup.format(value)))
    assert cli("ask", "-q", "-m", "flash", "q").stdout == f"{value}\n"
