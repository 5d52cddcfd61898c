"""A run is never started unasked, and never started twice."""

import asyncio
import base64
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from ask_google import AskGoogleError, Attachment, Client, InputError
from tests.conftest import COMMAND, cli, eventually, posix_only, spawn
from tests.engines.test_vertex import tokens  # noqa: F401
from tests.fakes.research import AGENT, RUN_ID, refused
from tests.fakes.server import CUT, Reply, Script, Server, html_reply, json_reply
from tests.research.conftest import research, research_json, spending, sql, sql_value

# A new session adopts the first terminal that it opens.
WITH_TERMINAL = "import os, sys; os.open(os.ttyname(2), os.O_RDWR); os.execv(sys.argv[1], sys.argv[1:])"


def test_without_a_terminal_it_needs_yes_and_a_piped_y_is_not_one(agent):
    result = research("q", stdin="y\n")
    assert result.exit_code == 2
    assert "$1 to $3" in result.stderr
    assert "--yes" in result.stderr
    assert agent.requests == []


@posix_only
@pytest.mark.parametrize(("typed", "runs", "exit_code"), [(b"y\n", 1, 0), (b"\n", 0, 1)])
def test_the_terminal_is_asked_although_stdin_is_context(agent, typed, runs, exit_code):
    ours, theirs = os.openpty()
    os.write(ours, typed)
    command = [sys.executable, "-c", WITH_TERMINAL, *COMMAND, "research", "--detach", "why"]
    result = subprocess.run(command, input=b"y\n", stderr=theirs, stdout=subprocess.PIPE, start_new_session=True)
    screen = os.read(ours, 9000)
    os.close(ours)
    os.close(theirs)
    assert b"Start it? [y/N]" in screen
    assert len(agent.creations) == runs
    assert result.returncode == exit_code


def test_the_request_carries_masked_context_files_and_instructions(agent):
    Path("a.pdf").write_bytes(b"%PDF-1.7 plan")
    png = b"\x89PNG\r\n\x1a\n\xfb\xff"
    Path("b.png").write_bytes(png)
    research_json("-y", "-s", "Use tables", "-f", "a.pdf", "-f", "b.png", "why", stdin="DB_PASSWORD=hunter2hunter2")
    (request,) = agent.creations
    body = request.json
    pdf, image, preamble, question = body.pop("input")[0]["content"]
    assert request.path == "/v1beta/interactions"
    assert body == {
        "agent": AGENT,
        "background": True,
        "store": True,
        "agent_config": {"type": "deep-research", "visualization": "off", "collaborative_planning": False},
    }
    assert pdf["type"] == "document"
    assert base64.b64decode(pdf["data"]) == b"%PDF-1.7 plan"
    assert image["type"] == "image"
    assert base64.b64decode(image["data"]) == png
    assert "Use tables" in preamble["text"]
    assert "<context>\nDB_PASSWORD=[masked]\n</context>" in preamble["text"]
    assert question["text"] == "why"


def test_a_dry_run_shows_the_larger_agent_which_a_project_cannot_change(agent):
    Path(".env").write_text("ASK_GOOGLE_RESEARCH_AGENT_MAX=deep-research-other\n")
    result = research("--dry-run", "--max", "why")
    assert "agent: deep-research-max-preview-04-2026" in result.stdout
    assert "$3 to $7" in result.stderr
    assert agent.requests == []


@pytest.mark.parametrize(
    "option",
    ["--model=flash", "--since=7d", "--thinking=low", "--schema=a", "--site=a.example", "--require-sources"],
)
def test_what_the_agent_lacks_is_refused_by_name(agent, option):
    result = research("-y", option, "q")
    assert result.exit_code == 2
    assert f"The research agent cannot honour {option.partition('=')[0]}." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--engine", "browser", "q"], "The browser engine cannot do research."),
        (["--resume", "--max"], "--resume does not go with --max."),
        (["--resume", "--start-again"], "--resume does not go with --start-again."),
        (["--resume", "--dry-run"], "--resume does not go with --dry-run."),
        (["--resume", "two", "words"], "--resume takes no question."),
        (["--list", "--cancel", "x"], "--list does not go with --cancel."),
        (["--detach", "--timeout", "5", "q"], "--detach does not go with --timeout."),
        (["--resume", "../models"], "cannot be '../models'"),
        (["--resume", ""], "id is empty"),
        (["--cancel", ""], "id is empty"),
        (["--resume"], "There is no run to resume."),
    ],
)
def test_a_bad_command_line_sends_nothing(agent, arguments, message):
    result = research("-y", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert agent.requests == []


def test_a_default_model_does_not_stand_in_the_way(agent, env):
    env(ASK_GOOGLE_MODEL="flash")
    assert research_json("-y", "q")["diagnostics"]["model"] == AGENT


@pytest.mark.parametrize(
    ("reply", "exit_code", "words"),
    [
        (refused(429, "quota_exceeded"), 4, "billing on"),
        (refused(402, "payment_required"), 4, "credit"),
        (refused(401, "authentication"), 3, "refused the key"),
        (refused(404, "not_found"), 1, "ASK_GOOGLE_RESEARCH_AGENT"),
        (refused(400, "invalid_request", "Too long."), 1, "Too long."),
        (html_reply("<html>Blocked</html>", 403), 1, "an HTML page"),
    ],
)
def test_a_refusal_is_not_repeated_and_frees_the_searches(agent, reply, exit_code, words):
    agent.create = Script(reply)
    result = research("-y", "q")
    assert result.exit_code == exit_code
    assert words in result.stderr
    assert len(agent.requests) == 1
    assert spending().searches == 0
    assert research_json("--list") == []


def test_a_request_that_never_left_frees_the_searches(agent, env):
    with Server() as closed:
        env(GOOGLE_GEMINI_BASE_URL=closed.url)
    assert "Could not connect" in research("-y", "q").stderr
    assert spending().searches == 0


@pytest.mark.parametrize(
    ("reply", "searches"),
    [
        (refused(500), 0),
        (refused(504), 0),
        (Reply([CUT]), 80),
        (json_reply({}), 80),
        (json_reply({"id": "a/b"}), 80),
        (html_reply("<p>"), 80),
    ],
)
def test_an_unknown_outcome_is_not_repeated_and_counts_unless_the_server_sent_an_error(agent, reply, searches):
    agent.create = Script(reply)
    error = json.loads(research("-y", "--json", "q").stdout)["error"]
    assert error["code"] == "RUN_MAY_HAVE_STARTED"
    assert error["retryable"] is False
    assert len(agent.requests) == 1
    assert spending().searches == searches
    assert [run["status"] for run in research_json("--list")] == ["unknown"]


def test_a_retry_loop_pays_once_for_an_unknown_outcome_until_the_user_says_otherwise(agent):
    agent.create = Script(refused(500), refused(429), json_reply({"id": RUN_ID}), json_reply({"id": "next"}))
    results = [research("-y", "q") for _ in range(3)]
    assert [result.exit_code for result in results] == [1, 2, 2]
    started_at = sql_value("SELECT started_at FROM runs")
    assert time.strftime("sent at %Y-%m-%d %H:%M", time.localtime(started_at)) in results[-1].stderr
    assert "pass --start-again." in results[-1].stderr
    assert len(agent.creations) == 1
    assert research("-y", "--start-again", "q").exit_code == 4
    # Google refused that request, so the unknown outcome still holds up the next one.
    assert research("-y", "q").exit_code == 2
    assert research("-y", "--start-again", "q").exit_code == 0
    assert research("-y", "--detach", "q").stdout == "next\n"


def test_an_unknown_outcome_holds_up_only_the_same_request_and_only_for_a_day(agent):
    agent.create = Script(refused(500), json_reply({"id": "a"}), json_reply({"id": "b"}))
    research("-y", "q")
    assert research("-y", "--detach", "other").stdout == "a\n"
    sql("UPDATE runs SET started_at = started_at - 86401")
    assert research("-y", "--detach", "q").stdout == "b\n"


def test_after_a_kill_before_the_id_nothing_is_repeated_and_no_earlier_report_is_resumed(agent):
    research("-y", "cats")
    released = threading.Event()
    agent.create = Script(json_reply({"id": "dogs"}).after(released))
    with spawn("research", "-y", "-o", "dogs.md", "dogs") as process:
        eventually(lambda: len(agent.creations) == 2)
        process.kill()
    released.set()
    destination = sql_value("SELECT destination FROM runs WHERE id IS NULL")
    assert json.loads(destination)["path"].endswith("dogs.md")
    for reason in ("is still waiting for its id", "never got an id"):
        assert research("-y", "dogs").exit_code == 2
        result = research("--resume", "-o", "dogs.md")
        assert result.exit_code == 2
        assert result.stdout == ""
        assert reason in result.stderr
        sql("UPDATE runs SET started_at = started_at - 200")
    assert len(agent.creations) == 2
    assert not Path("dogs.md").exists()
    assert research_json("--resume", RUN_ID)["question"] == "cats"


def test_python_repeats_no_unknown_outcome_either(agent):
    async def use():
        async with Client() as client:
            await client.research("cats")
            agent.create = Script(refused(500), json_reply({"id": "dogs"}))
            for words in ("did not arrive", "pass start_again"):
                with pytest.raises(AskGoogleError, match=words) as caught:
                    await client.research("dogs")
                assert caught.value.code == "RUN_MAY_HAVE_STARTED"
                assert caught.value.retryable is False
            with pytest.raises(InputError, match="never got an id"):
                await client.resume_research()
            assert len(agent.creations) == 2
            assert (await client.research("dogs", start_again=True)).run_id == "dogs"

    asyncio.run(use())


def test_the_same_command_again_joins_the_open_run_but_not_an_ended_one(agent):
    assert research("-y", "--detach", "q").stdout == f"{RUN_ID}\n"
    assert "no other is started" in research("-y", "q").stderr
    assert len(agent.creations) == 1
    assert research_json("-y", "--detach", "q")["run_id"] == "v1_run-2"
    assert research_json("-y", "--detach", "q", stdin="other context")["run_id"] == "v1_run-3"
    assert research_json("-y", "--detach", "--start-again", "q")["run_id"] == "v1_run-4"
    assert research_json("-y", "--detach", "q")["run_id"] == "v1_run-4"


def test_the_same_command_is_refused_while_another_process_awaits_the_id(agent):
    research("-y", "--detach", "q")
    sql("UPDATE runs SET id = NULL, status = 'starting'")
    assert "is waiting for its id" in research("-y", "q").stderr
    sql("UPDATE runs SET started_at = started_at - 200")
    assert research_json("--list")[0]["status"] == "unknown"


def test_a_run_must_fit_the_daily_limit_and_its_claim_makes_no_question_wait(agent, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=100)
    research("-y", "--detach", "first")
    result = research("-y", "second")
    assert result.exit_code == 4
    assert "about 80 searches, and 20 of today's 100 are left" in result.stderr
    assert len(agent.creations) == 1
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=80)
    assert cli("ask", "-m", "flash", "--timeout", "5", "q").exit_code == 4


def test_an_unusable_store_starts_nothing(agent, home):
    (home / "state").write_text("a file")
    result = research("-y", "q")
    assert result.exit_code == 2
    assert "cannot be used" in result.stderr
    assert agent.requests == []


def test_on_vertex(agent, env, tokens):  # noqa: F811
    env(ASK_GOOGLE_PROVIDER="vertex", ASK_GOOGLE_VERTEX_PROJECT="my-project", GOOGLE_VERTEX_BASE_URL=agent.url)
    assert research_json("-y", "q")["grounding_status"] == "grounded"
    (request,) = agent.creations
    assert request.path == "/v1beta1/projects/my-project/locations/global/interactions"
    assert request.headers["authorization"] == "Bearer access-token"
    agent.create = Script(refused(400, "invalid_request"))
    Path("a.pdf").write_bytes(b"%PDF-1.7 plan")
    assert "1,048,576 tokens" in research("-y", "-f", "a.pdf", "q").stderr


def test_on_vertex_an_image_is_refused_before_anything_is_asked_or_sent(agent, env):
    env(ASK_GOOGLE_PROVIDER="vertex", ASK_GOOGLE_VERTEX_PROJECT="my-project", GOOGLE_VERTEX_BASE_URL=agent.url)
    png = b"\x89PNG\r\n\x1a\n"
    Path("b.png").write_bytes(png)
    assert "only text and PDFs, and b.png is an image" in research("-f", "b.png", "q").stderr
    with Client() as client, pytest.raises(InputError, match="only text and PDFs"):
        asyncio.run(client.research("q", attachments=[Attachment("b.png", png)]))
    assert agent.requests == []
