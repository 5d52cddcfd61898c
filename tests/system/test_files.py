import errno
import os
import stat
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ask_google.install.catalog import clients
from ask_google.system.files import remove_leftovers, replace_file
from tests.conftest import KEY, ask_json, cli, sent_text

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="other systems allow it")
# Each of these paid commands lacks only the name of its output.
RESEARCH_TO = ("research", "--yes", "q", "-o")
BATCH_TO = ("ask", "--batch", "in.txt", "-o")


def names_in_folder():
    return [path.name for path in Path().iterdir()]


@pytest.fixture(autouse=True)
def questions(home):
    Path("in.txt").write_text("q\n", encoding="utf-8")


@pytest.mark.parametrize("command", [RESEARCH_TO, BATCH_TO])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("n" * 300, "too long"),
        ("n" * 248, "too long"),  # This leaves no room for the temporary file's name.
        *(pytest.param(name, "Windows allows", marks=windows_only) for name in ("at 10:30", "why?")),
    ],
    ids=lambda value: value[:10],
)
def test_a_name_that_cannot_be_written_is_refused_before_paying(gemini, command, name, cause):
    result = cli(*command, f"{name}.json")
    assert result.exit_code == 2
    assert gemini.requests == []
    assert names_in_folder() == ["in.txt"]
    assert cause in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="A symlink needs a privilege there.")
@pytest.mark.parametrize("folder", ["", "loop"])
@pytest.mark.parametrize(
    ("command", "name"), [(RESEARCH_TO, "r.md"), (BATCH_TO, "r.jsonl"), (BATCH_TO, "r.csv"), (BATCH_TO, "r.xlsx")]
)
def test_a_loop_of_symlinks_is_refused_before_paying(gemini, command, name, folder):
    link = Path(folder or name)
    link.symlink_to(link)
    output = Path(folder, name)
    result = cli(*command, str(output))
    assert result.exit_code == 2
    assert f"{output} cannot be written" in result.stderr
    assert gemini.requests == []
    assert link.is_symlink()
    assert set(names_in_folder()) == {"in.txt", link.name}


@pytest.mark.parametrize("command", [(*RESEARCH_TO, "r.md"), (*BATCH_TO, "r.csv"), ("install", "cursor")])
def test_an_unwritable_folder_is_tried_once(gemini, monkeypatch, command):
    tried = []
    real_open = os.open
    tempfile.gettempdir()  # Its first call makes a trial file, which must not be counted.

    def refuse_creation(path, flags, *arguments, **options):
        if not flags & os.O_CREAT or "state" in Path(path).parts:
            return real_open(path, flags, *arguments, **options)
        tried.append(path)
        assert len(tried) == 1
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "open", refuse_creation)
    result = cli(*command)
    assert result.exit_code == 2
    assert len(tried) == 1
    assert gemini.requests == []
    assert "Permission denied" in result.stderr


def test_a_file_is_sent_once_however_it_is_spelled(gemini):
    Path("src").mkdir()
    Path("src/a.py").write_text("only once", encoding="utf-8")
    spellings = ["src/*", "src/a.py", "./src/../src/a.py", str(Path("src/a.py").absolute())]
    spellings += [spelling for spelling in ("SRC/A.PY", "src\\a.py") if Path(spelling).exists()]
    assert cli("ask", "why?", *(f"--file={spelling}" for spelling in spellings)).exit_code == 0
    assert sent_text(gemini.searches[-1]).count("only once") == 1


@windows_only
def test_install_says_to_close_the_program_that_has_the_file_open(env):
    env(GOOGLE_API_KEY=KEY)
    path = clients()["cursor"].file
    replace_file(path, [b"{}"])
    with path.open("rb"):
        assert "another program has it open; close" in cli("install", "cursor").stderr
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"{}"


@windows_only
def test_a_reader_that_soon_lets_go_is_waited_for(monkeypatch):
    with Path("in.txt").open("rb") as scanner:
        monkeypatch.setattr(time, "sleep", lambda _: scanner.close())
        replace_file(Path("in.txt"), [b"new"])
    assert Path("in.txt").read_bytes() == b"new"


@windows_only
def test_a_read_only_file_is_named_as_that():
    Path("in.txt").chmod(stat.S_IREAD)
    with pytest.raises(PermissionError, match="read-only"):
        replace_file(Path("in.txt"), [b"new"])
    assert names_in_folder() == ["in.txt"]


def test_a_file_is_replaced_on_a_drive_that_refuses_to_set_modes(monkeypatch):
    def refuse(path, mode, **options):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    with monkeypatch.context() as patch:
        patch.setattr(os, "chmod", refuse)
        replace_file(Path("in.txt"), [b"new"])
    assert Path("in.txt").read_bytes() == b"new"


def test_a_question_needs_no_temporary_folder(gemini, monkeypatch):
    def none_usable():
        raise FileNotFoundError(2, "No usable temporary directory found")

    monkeypatch.setattr(tempfile, "gettempdir", none_usable)
    assert ask_json("-m", "flash", "q")["warnings"] == []


DIES_WHILE_WRITING = """
import os, pathlib
from ask_google.system.files import replace_file

def content():
    yield b"half"
    os._exit(9)

replace_file(pathlib.Path("in.txt"), content())
"""


def leave_a_temporary_file():
    before = set(names_in_folder())
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING]).returncode == 9
    (leftover,) = set(names_in_folder()) - before
    return leftover


def test_a_killed_writers_temporary_file_is_removed():
    leave_a_temporary_file()
    remove_leftovers(Path("in.txt"))
    assert names_in_folder() == ["in.txt"]
    assert Path("in.txt").read_text(encoding="utf-8") == "q\n"


def test_the_next_write_removes_it_too():
    leave_a_temporary_file()
    replace_file(Path("in.txt"), [b"new"])
    assert names_in_folder() == ["in.txt"]


def test_no_other_file_is_removed():
    leftover = leave_a_temporary_file()
    others = [".in.txt.20260101", ".in.txt.deadbeef", ".in.txt.ask-google-lock", f"{leftover}.bak"]
    others.append(leftover.replace("in.txt", "in_txt"))
    for name in others:
        Path(name).touch()
    remove_leftovers(Path("in.txt"))
    assert sorted(names_in_folder()) == sorted(["in.txt", *others])


def test_a_running_writer_keeps_its_temporary_file():
    def content():
        yield b"half"
        remove_leftovers(Path("in.txt"))
        yield b" and half"

    replace_file(Path("in.txt"), content())
    assert Path("in.txt").read_bytes() == b"half and half"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets only one writer at a time replace a file")
def test_writers_of_one_file_do_not_disturb_each_other():
    def write(number):
        replace_file(Path("in.txt"), [b"%03d" % number])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(200)))
    assert names_in_folder() == ["in.txt"]
    assert len(Path("in.txt").read_bytes()) == 3


def test_a_missing_folder_has_no_leftovers():
    remove_leftovers(Path("missing/out.csv"))
    assert names_in_folder() == ["in.txt"]
