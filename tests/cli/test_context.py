import json
import os
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.conftest import KEY, ask_json, cli, sent_text, spawn, stored_bytes


def sent_context(gemini):
    return sent_text(gemini.searches[-1]).removeprefix("<context>\n").partition("\n</context>")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_input_is_context_without_colours(gemini, encoding):
    result = cli("ask", "why?", stdin="\x1b[31merror\x1b[0m: café\r\nline 2\r\n".encode(encoding))
    assert sent_text(gemini.searches[0]) == "<context>\nerror: café\nline 2\n</context>\n\nwhy?"
    assert result.stderr == "Using 2 lines from stdin as context. Pass --no-stdin to leave stdin alone.\n"


def test_files_and_stdin_together(gemini, home):
    (home / "a.log").write_bytes(b"stray \xff byte")
    Path("b.log").write_text("second")
    result = cli("ask", "-f", home / "a.log", "-f", "b.log", "why?", stdin="third")
    assert "Using 3 lines from 2 files and stdin as context." in result.stderr
    assert sent_context(gemini) == "--- a.log ---\nstray \ufffd byte\n\n--- b.log ---\nsecond\n\n--- stdin ---\nthird"


@pytest.mark.parametrize(("options", "stdin"), [([], ""), ([], " \n"), (["--no-stdin"], "ignored")])
def test_no_context(gemini, options, stdin):
    assert cli("ask", *options, "why?", stdin=stdin).stderr == ""
    assert sent_text(gemini.searches[0]) == "why?"


@pytest.mark.parametrize("data", [b"\x7fELF\0\0", b"x" * (2**20 + 1)], ids=len)
def test_binary_or_oversized_context_is_refused(gemini, data):
    result = cli("ask", "why?", stdin=data)
    assert result.exit_code == 2
    assert "tail" in result.stderr
    assert gemini.requests == []


@pytest.mark.parametrize("path", ["missing", "."])
def test_a_missing_file_or_a_folder_is_bad_input(gemini, path):
    assert cli("ask", "-f", path, "q").exit_code == 2


def test_a_masked_line_is_counted_within_its_file(gemini):
    Path("a.log").write_text("one\nmysql -phunter2\n", encoding="utf-8")
    Path("b.log").write_text("mysql -phunter2\nlast", encoding="utf-8")
    result = cli("ask", "-f", "a.log", "-f", "b.log", "why?")
    assert "Masked 2 secrets: line 2 of a.log, line 1 of b.log." in result.stderr


def test_secrets_are_masked_unless_asked_and_never_stored(gemini):
    log = f"key {KEY}\nDB_PASSWORD=hunter2"
    assert "Masked 2 secrets: line 1 of the context, DB_PASSWORD." in cli("ask", "why?", stdin=log).stderr
    assert sent_context(gemini) == "key [masked]\nDB_PASSWORD=[masked]"
    assert "as context, unmasked. Removed 1 secret." in cli("ask", "--no-mask", "why?", stdin=log).stderr
    assert sent_context(gemini) == "key [redacted]\nDB_PASSWORD=hunter2"
    assert b"hunter2" not in stored_bytes()


def test_dry_run_shows_what_is_then_sent(gemini):
    preview = json.loads(cli("ask", "--dry-run", "--json", "why?", stdin="password=hunter2").stdout)
    assert "password=[masked]" in cli("ask", "--dry-run", "why?", stdin="password=hunter2").stdout
    assert gemini.requests == []
    ask_json("why?", stdin="password=hunter2")
    (request,) = gemini.requests
    assert preview["messages"] == [{"role": "user", "text": sent_text(request)}]
    assert preview["system_instruction"] == request.json["systemInstruction"]["parts"][0]["text"]
    assert preview["model"] == gemini.models[0]


def test_a_slow_producer_is_waited_for(gemini):
    with spawn("ask", "why?", stdin=subprocess.PIPE) as process:
        assert b"--no-stdin" in process.stderr.readline()
        process.communicate(b"late", timeout=60)
    assert sent_context(gemini) == "late"


def test_a_pipe_that_stays_silent_is_an_error(gemini, env):
    env(ASK_GOOGLE_TIMEOUT_MS=200)
    with spawn("ask", "why?", stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 5
        assert b"--no-stdin" in process.stderr.read()
        assert gemini.requests == []


def test_endless_input_is_refused_before_its_end(gemini):
    with spawn("ask", "why?", stdin=subprocess.PIPE, bufsize=0) as process:
        with suppress(OSError):
            for _ in range(200):
                os.write(process.stdin.fileno(), b"y\n" * 32768)
        assert process.wait(60) == 2


def write_files(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"in {name}")


def test_the_rest_of_a_loops_file_is_left_alone(gemini):
    Path("questions").write_bytes(b"first\nsecond\n")
    with Path("questions").open("rb", buffering=0) as file:
        file.readline()
        _, stderr = spawn("ask", "-m", "flash", "first", stdin=file).communicate(timeout=60)
        assert file.read() == b"second\n"
    assert sent_text(gemini.searches[0]) == "first"
    assert stderr == b""


def test_an_empty_pipe_gets_a_notice_and_the_null_device_none():
    _, piped = spawn("route", "latest Node", stdin=subprocess.PIPE).communicate(b"", timeout=60)
    _, unpiped = spawn("route", "latest Node").communicate(timeout=60)
    assert piped.startswith(b"Nothing came on stdin.")
    assert unpiped == b""


def test_an_empty_file_gets_a_notice(gemini):
    Path("build.log").touch()
    assert cli("ask", "-f", "build.log", "why?").stderr == "build.log is empty.\n"


def test_a_file_named_stdin_goes_beside_the_pipe(gemini):
    write_files("stdin")
    ask_json("-f", "stdin", "why?", stdin="piped")
    assert sent_context(gemini) == "--- stdin ---\nin stdin\n\n--- stdin ---\npiped"


def test_a_quoted_pattern_takes_each_visible_file_once(gemini):
    write_files("src/b.py", "src/a.py", "src/.env", "src/deep/c.py")
    ask_json("-f", "src/*", "-f", "src/a.py", "why?")
    assert sent_context(gemini) == "--- a.py ---\nin src/a.py\n\n--- b.py ---\nin src/b.py"
    assert "No file matches *.rs" in cli("ask", "-f", "*.rs", "why?").stderr


def test_a_name_with_brackets_is_no_pattern(gemini):
    write_files("[id].tsx", "i.tsx")
    assert cli("ask", "-f", "[id].tsx", "why?").stderr == "Using 1 line from [id].tsx as context.\n"


@pytest.mark.parametrize(
    "line",
    ["-f src/a.py src/b.py explain this", "-f src/a.py src/notes.md why", "why -f a.py b.py", "-f a.py Makefile b.py"],
)
def test_a_pattern_that_the_shell_expanded_is_refused(gemini, line):
    write_files("src/a.py", "src/b.py", "src/notes.md", "a.py", "b.py", "Makefile")
    result = cli("ask", *line.split())
    assert result.exit_code == 2
    assert '-f "src/*.py"' in result.stderr
    assert gemini.requests == []


@pytest.mark.parametrize("question", ["explain b.py", "Makefile fails why", "c.py is missing", "-- b.py fails why"])
def test_a_question_may_name_a_file(gemini, question):
    write_files("a.py", "b.py", "Makefile")
    assert ask_json("-f", "a.py", *question.split())["question"] == question.removeprefix("-- ")


def test_megabytes_of_redrawn_frames_leave_only_the_last(gemini):
    frames = "".join(f"\rDownloading {n // 500}% of {n} bytes" for n in range(50_001))
    result = cli("ask", "why?", stdin=f"{frames}\nerror: disk full\n")
    assert sent_context(gemini) == "Downloading 100% of 50000 bytes\nerror: disk full"
    assert "Left out 50,000 redrawn frames." in result.stderr


def test_a_classic_mac_file_beside_another_loses_nothing(gemini):
    Path("mac.txt").write_bytes(b"step 1\rstep 2\r")
    ask_json("-f", "mac.txt", "why?", stdin="other")
    assert sent_context(gemini).startswith("--- mac.txt ---\nstep 1\nstep 2\n")


@pytest.mark.parametrize(
    ("text", "encoding"), [("エラー: ファイルが見つかりません", "shift_jis"), ("Échec: clé déjà créée", "cp1252")]
)
def test_a_legacy_log_is_refused_until_its_code_page_is_named(gemini, text, encoding):
    refused = cli("ask", "why?", stdin=text.encode(encoding))
    assert refused.exit_code == 2
    assert "--encoding" in refused.stderr
    ask_json("--encoding", encoding, "why?", stdin=text.encode(encoding))
    assert sent_context(gemini) == text
    assert ask_json("--encoding", encoding, stdin=text.encode(encoding))["question"] == text


def test_a_stray_byte_is_replaced_with_a_notice(gemini):
    assert "1 character that UTF-8 cannot read" in cli("ask", "why?", stdin=b"caf\xe9 closed").stderr
    assert sent_context(gemini) == "caf\ufffd closed"


def test_many_stray_bytes_are_sent_when_utf8_is_named(gemini):
    ask_json("--encoding", "utf-8", "why?", stdin=b"raw \xff" * 9)
    assert sent_context(gemini) == "raw \ufffd" * 9


def test_text_that_was_garbled_before_it_came_is_sent_as_it_is(gemini):
    assert "--encoding" not in cli("ask", "why?", stdin="caf\ufffd " * 9).stderr


def test_a_batchs_code_page_does_not_spoil_the_file_beside_it(gemini):
    Path("rows.txt").write_bytes("Où?".encode("cp1252"))
    Path("notes.md").write_bytes("café".encode())
    assert cli("ask", "--batch", "rows.txt", "--encoding", "cp1252", "-f", "notes.md").exit_code == 0
    assert sent_text(gemini.searches[0]) == "<context>\n--- notes.md ---\ncafé\n</context>\n\nOù?"


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_stdin_given_as_a_file_is_read_once(gemini, name):
    assert cli("ask", "-f", name, "why?", stdin="piped").stderr == "Using 1 line from stdin as context.\n"
    assert sent_context(gemini) == "piped"


def test_a_pipe_is_a_templates_context_unless_it_holds_the_rows(gemini):
    Path("rows.csv").write_text("Package,Owner\nleft-pad,me\n")
    cli("ask", "--batch", "rows.csv", "Is {Package} used?", stdin="the lock file")
    assert sent_text(gemini.searches[-1]) == "<context>\nthe lock file\n</context>\n\nIs left-pad used?"
    cli("ask", "--batch", "-", "Is {Package} used?", stdin=Path("rows.csv").read_text())
    assert sent_text(gemini.searches[-1]) == "Is left-pad used?"


def test_files_of_one_name_keep_the_folders_that_tell_them_apart(gemini):
    for path in map(Path, ("src/a/u.py", "src/b/c/u.py", "src/b/v.py")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    ask_json("-f", "src/**/*.py", "explain this")
    assert sent_context(gemini) == "--- a/u.py ---\nx\n\n--- b/c/u.py ---\nx\n\n--- v.py ---\nx"


def write_archive(name, entry):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr(entry, "<x/>")


@pytest.mark.parametrize(("name", "is_workbook"), [("plan.docx", False), ("TALK.PPTX", False), ("rows.xlsx", True)])
def test_an_office_file_is_refused_with_what_to_do_instead(gemini, name, is_workbook):
    write_archive(name, "docProps/app.xml")
    result = cli("ask", "-f", name, "why?")
    assert result.exit_code == 2
    assert f"{name} is an Office file, and those are not read.\nSave it as PDF." in result.stderr
    assert ("--batch" in result.stderr) == is_workbook
    assert "--encoding" not in result.stderr
    assert gemini.requests == []


def test_an_office_file_is_known_in_a_pipe_and_in_the_older_format():
    write_archive("plan", "[Content_Types].xml")
    assert "stdin is an Office file" in cli("ask", "why?", stdin=Path("plan").read_bytes()).stderr
    Path("plan.doc").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0")
    assert "plan.doc is an Office file" in cli("ask", "-f", "plan.doc", "why?").stderr


def test_other_archives_and_text_named_like_a_document_are_not_office_files():
    write_archive("code.zip", "main.py")
    assert "code.zip is binary" in cli("ask", "-f", "code.zip", "why?").stderr
    Path("readme.doc").write_text("plain text")
    assert "plain text" in cli("ask", "--dry-run", "-f", "readme.doc", "why?").stdout
