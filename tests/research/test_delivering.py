"""The report: its citations, its file, and its place in the history."""

import json
import shlex
from pathlib import Path

import pytest

from ask_google.answering.redirects import unresolved_links_warning
from ask_google.engines.gemini.engine import GeminiEngine
from tests.conftest import KEY, ask_json, cli, needs_shared_data, stored_bytes
from tests.fakes.gemini import REDIRECT
from tests.fakes.research import RECORDINGS, REPORT, RUN_ID, USAGE, ended, output
from tests.fakes.server import Script, json_reply
from tests.generated import ROOT
from tests.research.conftest import research, research_json, spending, sql
from tests.store.conftest import total


def test_a_report_is_an_answer_with_the_fields_of_ask(agent):
    report = research_json("-y", "q")
    assert report["answer"].strip() == "# Postgres\n\nNeon scales to zero.[1] RDS does not.[1,2]"
    assert [source["title"] for source in report["sources"]] == ["neon.com", "amazon.com"]
    assert report["grounding_status"] == "grounded"
    assert report["warnings"] == []
    assert report["usage"] == {"searches": 17, "input_tokens": 500_000, "output_tokens": 50_000, "cost_usd": 1.838}
    assert spending().cost_usd == pytest.approx(1.838)
    assert report.keys() == ask_json("-m", "flash", "q").keys() | {"run_id"}


def test_every_piece_is_joined_and_annotations_replace_the_list(agent):
    cited = {"type": "url_citation", "start_index": 9, "url": "https://b.example/"}
    image = {"type": "model_output", "content": [{"type": "image", "data": "AAAA"}]}
    thought = {"type": "thought", "content": [{"type": "text", "text": "Hmm."}]}
    steps = [output("Café is "), output("open."), image, thought, output("## More\n\n")]
    agent.polls = Script(ended(steps=[*steps, output("It rains [cite: 1].", annotations=[cited])]))
    assert research_json("-y", "q")["answer"] == "Café is open.\n\n## More\n\nIt rains.[1]"


def test_the_report_is_scrubbed(agent):
    agent.polls = Script(ended(f"Red \x1b[31m{KEY} \ud800 text."))
    result = research("-y", "q")
    assert "Red " in result.stdout
    assert "\x1b" not in result.stdout
    assert KEY not in result.stdout


@pytest.mark.parametrize(("usage", "status"), [(USAGE, "no_sources"), ({"total_input_tokens": 9}, "not_searched")])
def test_the_status_of_a_report_without_sources_follows_the_search_count(agent, usage, status):
    agent.polls = Script(ended("Plain.", usage=usage))
    assert research_json("-y", "q")["grounding_status"] == status


def test_missing_usage_is_not_taken_for_none(agent):
    agent.polls = Script(ended(usage={"total_input_tokens": 9}), ended(usage=None))
    uncounted = research_json("-y", "a")
    unreported = research_json("-y", "b")
    assert uncounted["usage"]["searches"] == 80
    assert unreported["usage"]["searches"] == 80
    assert "80 are assumed" in uncounted["warnings"][0]
    assert total()["assumed_searches"] == 2 * 80
    assert unreported["usage"]["cost_usd"] is None


def test_a_partial_report_is_kept_and_marked(agent):
    agent.polls = Script(ended(status="budget_exceeded"))
    report = research_json("-y", "q")
    assert report["cut_off"] is True
    assert report["warnings"] == ["The report is partial: the run ended early. Its status is budget_exceeded."]


@needs_shared_data
def test_recorded_runs(agent):
    def recorded(name):
        return json_reply(json.loads((RECORDINGS / f"research-{name}-vertex.json").read_text()))

    agent.create = Script(recorded("created"))
    agent.polls = Script(*map(recorded, ["poll", "poll-nosteps", "completed", "cancelled"]))
    report = research_json("-y", "q")
    assert report["answer"].endswith("blocks of code.[1]")
    assert report["usage"]["output_tokens"] == 275 + 1924
    assert "the run was cancelled. The operation was cancelled.\n" in research("--resume", "other").stderr
    agent.polls = Script(ended((RECORDINGS / "research-report-text.md").read_text(encoding="utf-8")))
    report = research_json("--resume", "long")
    assert len(report["sources"]) == 27
    assert "[cite" not in report["answer"]


def test_open_and_follow_ups_work_on_it_also_after_a_second_resume(agent):
    research("-y", "--detach", "Which Postgres?", stdin="our stack")
    research("--resume")
    ask_json("-m", "flash", "unrelated")
    assert research_json("--resume")["id"] == 1
    assert cli("open", "2", "--print").stdout == f"{REDIRECT}b\n"
    ask_json("-m", "flash", "-c", "and cheaper?")
    question, answer, _ = (turn["parts"][0]["text"] for turn in agent.searches[-1].json["contents"])
    assert question == "<context>\nour stack\n</context>\n\nWhich Postgres?"
    assert "Neon scales" in answer


def test_a_waiting_runs_text_is_masked_and_cleared_but_its_id_stays(agent):
    research("-y", "--detach", "--no-mask", "zebra", stdin="aviary DB_PASSWORD=hunter2hunter2")
    assert b"hunter2" in agent.creations[0].body
    assert b"hunter2" not in stored_bytes()
    assert research("--list").stdout.endswith(f"running     {RUN_ID}  zebra\n")
    cli("history", "clear")
    assert b"zebra" not in stored_bytes()
    assert b"aviary" not in stored_bytes()
    assert research_json("--resume")["question"] == f"Research run {RUN_ID}"


def test_deleting_the_report_deletes_its_question(agent):
    cli("history", "delete", research_json("-y", "zebra")["id"])
    assert b"zebra" not in stored_bytes()


def test_the_text_expires_after_30_days_and_the_id_only_after_googles_55(agent):
    research("-y", "--detach", "zebra")
    sql("UPDATE run_questions SET asked_at = asked_at - 31 * 86400")
    sql("UPDATE runs SET started_at = started_at - 55 * 86400")
    (run,) = research_json("--list")
    assert run["run_id"] == RUN_ID
    assert run["question"] is None
    assert b"zebra" not in stored_bytes()
    sql("UPDATE runs SET started_at = started_at - 2 * 86400")
    assert research_json("--list") == []


def test_a_run_started_without_history_stays_out_of_it(agent):
    research("-y", "--detach", "--no-history", "zebra")
    assert research_json("--resume")["id"] is None
    assert b"zebra" not in stored_bytes()
    assert b"Neon" not in stored_bytes()


@pytest.mark.parametrize("name", ["mine.md", "missing/report.md", ".", "new/", "", "x" * 300])
def test_a_bad_output_is_refused_before_the_run(agent, name):
    Path("mine.md").write_text("mine")
    assert research("-y", "-o", name, "q").exit_code == 2
    assert agent.requests == []
    assert [path.name for path in Path().iterdir()] == ["mine.md"]


def test_the_output_is_remembered_from_any_folder_until_it_is_written(agent, monkeypatch, home):
    report = Path("report.md").absolute()
    report.write_text("old")
    research("-y", "--detach", "--force", "-o", "report.md", "q")
    monkeypatch.chdir(home)
    assert research("--resume").stdout == ""
    assert f"2. [amazon.com]({REDIRECT}b)" in report.read_text(encoding="utf-8")
    report.write_text("edited")
    again = research("--resume")
    assert again.exit_code == 0
    assert "Neon" in again.stdout
    assert report.read_text() == "edited"


def write_the_users_file(path):
    path.write_text("mine")


@pytest.mark.parametrize("meanwhile", [write_the_users_file, Path.mkdir])
def test_what_took_the_outputs_place_is_spared_and_the_report_is_printed(agent, meanwhile):
    research("-y", "--detach", "--force", "-o", "report.md", "q")
    path = Path("report.md")
    meanwhile(path)
    result = research("--resume")
    assert result.exit_code == 1
    assert "Neon" in result.stdout
    assert path.is_dir() or path.read_text() == "mine"


def test_the_files_name_decides_its_format(agent):
    Path("empty.json").touch()
    research("-y", "-o", "empty.json", "q")
    assert json.loads(Path("empty.json").read_text(encoding="utf-8"))["id"] == 1
    assert research_json("--resume", "-o", "report.md")["id"] == 1
    assert Path("report.md").read_text(encoding="utf-8").startswith(f"**Question:** q\n\n{REPORT[:15]}")


def test_a_dash_overrides_the_remembered_output(agent):
    research("-y", "--detach", "-o", "report.md", "q")
    assert "Neon" in research("--resume", "-o", "-").stdout
    assert not Path("report.md").exists()


def test_links_are_resolved_only_when_asked(agent, monkeypatch):
    async def real_urls(engine, urls, time_left_s):
        return {url: url.replace(REDIRECT, "https://page.example/") for url in urls}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    assert research_json("-y", "q")["sources"][0]["url"] == f"{REDIRECT}a"
    assert research_json("--resume", "--resolve-links")["sources"][0]["url"] == "https://page.example/a"


def test_a_report_says_how_many_links_were_left(agent, monkeypatch):
    async def resolve_nothing(engine, urls, time_left_s):
        return {}

    monkeypatch.setattr(GeminiEngine, "real_urls", resolve_nothing)
    assert research_json("-y", "q")["warnings"] == []
    report = research_json("--resume", "--resolve-links")
    assert report["warnings"] == [unresolved_links_warning(len(report["sources"]))]


def test_the_skills_example_works(agent):
    skill = (ROOT / "skills/ask-google/SKILL.md").read_text(encoding="utf-8")
    start_line, resume_line = [line for line in skill.splitlines() if line.startswith("ask-google research")]
    run_id = cli(*shlex.split(start_line)[1:]).stdout.strip()
    resume_arguments = [run_id if word == "ID" else word for word in shlex.split(resume_line)[1:]]
    cli(*resume_arguments)
    assert "Neon" in Path("report.md").read_text(encoding="utf-8")
