"""A report that can be handed over, and still read once Google's links have expired."""

import asyncio
import json
import shlex
import time
from datetime import date
from pathlib import Path

import pytest

from ask_google import Client
from ask_google.engines.gemini.engine import GeminiEngine
from tests.conftest import cli
from tests.fakes.gemini import REDIRECT
from tests.fakes.research import RUN_ID, ended
from tests.fakes.server import Script
from tests.research.conftest import research, research_json, sql, sql_value

PAGE = "https://page.example/"


@pytest.fixture
def expired(monkeypatch):
    """Return a set for the redirects that have expired. Of the others, each call resolves only the first."""
    urls = set()

    async def real_urls(engine, redirects, time_left_s):
        live = [url for url in redirects if url.startswith(REDIRECT) and url not in urls]
        return {url: url.replace(REDIRECT, PAGE) for url in live[:1]}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    return urls


def read(name):
    return Path(name).read_text(encoding="utf-8")


def test_it_has_its_question_the_day_that_the_run_started_and_lasting_links(agent):
    research("-y", "--detach", "Which *Postgres*?\n# <b>")
    sql("UPDATE runs SET started_at = started_at - 3 * 86400")
    started_at = sql_value("SELECT started_at FROM runs")
    day = date.fromtimestamp(started_at)
    expiry = date.fromtimestamp(started_at + 30 * 86400)
    text = research("--resume").stdout
    assert text.startswith("**Question:** Which \\*Postgres\\*? # \\<b>\n\n# Postgres\n")
    assert f" · asked {day} · " in text.splitlines()[-1]
    assert f"## Sources\nThe direct links expire around {expiry}; " in text
    search = "https://www.google.com/search?q=site:neon.com+Neon+scales+to+zero"
    assert f"\n\n1. [neon.com]({REDIRECT}a) · [find again]({search})\n2. " in text
    report = research_json("--resume")
    assert report["asked_at"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started_at))
    assert report["sources"][0]["find_again"] == search
    with Client() as client:
        markdown = asyncio.run(client.resume_research()).markdown
    # The first line is the question, which the Python API does not keep.
    assert markdown.split("\n")[1:] == text.rstrip().split("\n")[1:]


def test_a_run_from_elsewhere_has_googles_date(agent):
    agent.polls = Script(ended(created="2020-05-06T07:08:09Z"))
    assert research_json("--resume", "elsewhere")["asked_at"] == "2020-05-06T07:08:09Z"


@pytest.mark.parametrize("created", ["", "1970-01-01T00:00:00Z", "9999-01-01T00:00:00Z"])
def test_a_date_from_google_that_cannot_be_true_is_not_used(agent, created):
    agent.polls = Script(ended(created=created))
    asked_at = research_json("--resume", "elsewhere")["asked_at"]
    assert "2021" < asked_at < "9999"


@pytest.mark.parametrize("name", ["report.docx", "report.PDF", "report.html", "report.md.7z"])
def test_an_ending_that_we_do_not_write_is_refused_before_the_run(agent, name):
    result = research("-y", "-o", name, "q")
    assert result.exit_code == 2
    assert agent.requests == []
    assert "End the name in .md or .json." in result.stderr


@pytest.mark.parametrize("name", ["report", "report.TXT", "python-3.12", "tmp.k3Xb9QzLm2", ".report"])
def test_a_name_that_promises_no_other_format_gets_markdown(agent, name):
    research("-y", "-o", name, "q")
    assert read(name).startswith("**Question:** q")


@pytest.mark.parametrize("flags", [[], ["--resolve-links"]])
def test_a_printed_report_ends_with_a_command_that_saves_it(agent, expired, flags):
    Path("report.md").write_text("mine")
    result = research("-y", *flags, "cats")
    research("-y", "--detach", "dogs")
    command = result.stderr.splitlines()[-1].removeprefix("To save this report: ask-google research ")
    assert "To save" not in research(*shlex.split(command)).stderr
    assert read("report-2.md") == result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("arguments", [[], [RUN_ID], ["-o", "report.md"]])
def test_links_are_replaced_in_the_edited_file_and_gemini_is_asked_nothing(agent, expired, encoding, arguments):
    def edited(text):
        return f"Mine: café 😀\n{text}".replace("RDS does not", "RDS might").replace("\n", "\r\n").encode(encoding)

    research("-y", "q")
    research("--resume", "--resolve-links", "-o", "resolved.md")
    research("--resume", "-o", "report.md")
    path = Path("report.md")
    path.write_bytes(edited(read(path)))
    agent.requests.clear()
    for words in ("Replaced 2 links in", "so it is unchanged"):
        result = research("--resume", "--resolve-links", *arguments)
        assert result.exit_code == 0
        assert result.stdout == ""
        assert agent.requests == []
        assert words in result.stderr
        assert path.read_bytes() == edited(read("resolved.md"))


def test_bytes_in_another_encoding_stay_and_so_does_an_expired_link(agent, expired):
    expired.add(f"{REDIRECT}b")
    path = Path("copy.md")
    path.write_bytes(b"caf\xe9 " + f"{REDIRECT}a {REDIRECT}b".encode())
    result = research("--resume", "--resolve-links", "-o", "copy.md")
    assert result.exit_code == 1
    assert "1 link could not be resolved" in result.stderr
    assert path.read_bytes() == b"caf\xe9 " + f"{PAGE}a {REDIRECT}b".encode()


def test_an_edit_that_is_saved_while_the_links_resolve_stays(agent, monkeypatch):
    async def real_urls(engine, urls, time_left_s):
        await asyncio.to_thread(Path("report.md").write_text, f"New. {REDIRECT}a")
        return dict.fromkeys(urls, PAGE)

    research("-y", "-o", "report.md", "q")
    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    research("--resume", "--resolve-links")
    assert read("report.md") == f"New. {PAGE}"


def test_json_stays_json_and_is_printed_as_well(agent, expired):
    research("-y", "-o", "report.json", "q")
    printed = research_json("--resume", "--resolve-links")
    for report in (printed, json.loads(read("report.json"))):
        assert [source["url"] for source in report["sources"]] == [f"{PAGE}a", f"{PAGE}b"]


def test_another_file_does_not_pass_for_a_report_that_has_yet_to_come(agent, expired):
    research("-y", "-o", "cats.md", "cats")
    Path("old.md").write_bytes(Path("cats.md").read_bytes())
    research("-y", "--detach", "dogs")
    assert "exists already" in research("--resume", "--resolve-links", "-o", "old.md").stderr
    assert "Replaced 2 links" in research("--resume", "--resolve-links", "-o", "cats.md").stderr
    research("--resume", "--resolve-links", "--force", "-o", "old.md")
    assert read("old.md").startswith("**Question:** dogs")


def test_a_file_that_has_gone_is_not_made_again(agent, expired):
    research("-y", "-o", "report.md", "q")
    Path("report.md").unlink()
    assert f"({PAGE}a)" in research("--resume", "--resolve-links").stdout
    assert not Path("report.md").exists()


def test_a_destination_that_0_2_0_stored_is_still_written(agent):
    research("-y", "--detach", "q")
    destination = {"path": str(Path("old.docx").absolute()), "as_json": False, "replaces": None}
    sql("UPDATE runs SET destination = ?", json.dumps(destination))
    assert research("--resume").exit_code == 0
    assert "Neon" in read("old.docx")


@pytest.mark.parametrize("output", [["-o", "report.md"], []], ids=["saved", "printed"])
def test_resolved_links_reach_the_history_and_stay_there(agent, expired, output):
    research("-y", *output, "q")
    assert cli("open", 2, "--print").stdout == f"{REDIRECT}b\n"
    research("--resume", "--resolve-links")
    assert cli("open", 2, "--print").stdout == f"{PAGE}b\n"
    research("--resume")
    assert cli("open", 2, "--print").stdout == f"{PAGE}b\n"
