"""Reading a .env file, and setting one variable in it."""

import os
import threading
from pathlib import Path

import pytest

from ask_google.config import env_file
from ask_google.config.env_file import UnusableFileError, with_variable
from ask_google.config.loader import load_config
from tests.conftest import posix_only


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "KEY=new\n"),
        ("A=é", "A=é\nKEY=new\n"),
        ("A=1\r\n# KEY=old\r\n\r\n", "A=1\r\n# KEY=old\r\n\r\nKEY=new\r\n"),
        ("KEY=old", "KEY=new"),
        ("A=1\n\n  export KEY='old' # work\r\nB=2\n", "A=1\n\n  export KEY=new # work\r\nB=2\n"),
        ("KEY=1\nA=1\n\nKEY=2\nMY_KEY=3\nKEY=4\n", "A=1\n\nMY_KEY=3\nKEY=new\n"),
        ('A="one\nKEY=inside\n"\n', 'A="one\nKEY=inside\n"\nKEY=new\n'),
        ('KEY="unclosed\nA="kept"\n', 'KEY=new\nA="kept"\n'),
        ("set KEY=old\n", "KEY=new\n"),
    ],
)
def test_setting_a_variable_keeps_the_rest(before, after, codec):
    bom = "\ufeff".encode(codec)
    assert with_variable(bom + before.encode(codec), "KEY", "new") == bom + after.encode(codec)


def test_bytes_of_another_encoding_are_kept():
    assert with_variable(b"# caf\xe9\n", "KEY", "new") == b"# caf\xe9\nKEY=new\n"


@pytest.mark.parametrize("data", ["A=1".encode("utf-16-le"), b"\xff\xfeA", b'KEY="a\nKEY=b\nB="c"\n'])
def test_a_file_that_an_edit_would_spoil_is_refused(data):
    with pytest.raises(UnusableFileError):
        with_variable(data, "KEY", "new")


@pytest.mark.parametrize("quote", ["", '"', "'"])
@pytest.mark.parametrize("path", [r"C:\temp\new", "c:\\a b\\", r"\\nas\back\root.cer", r"~\new", "D:\\"])
def test_a_windows_path_keeps_its_backslashes(path, quote):
    doubled = path.replace("\\", "\\\\")
    text = f'A={quote}{path}{quote} # mine\r\nB="{doubled}"\nC="one\\ntwo"'
    assert env_file.variables(text.encode()) == {"A": path, "B": path, "C": "one\ntwo"}


def test_a_long_run_of_blank_lines_before_a_bad_line():
    Path(".env").write_text("\n" * 1_000_000 + "word word\nGOOGLE_API_KEY=k1", newline="")
    assert load_config().require().api_key == "k1"


@posix_only
def test_the_home_file_may_be_a_named_pipe(home):
    os.mkfifo(home / ".env")
    text = "# longer than a pipe's buffer\n" * 5000 + "GOOGLE_API_KEY=k1"
    threading.Thread(target=(home / ".env").write_text, args=[text], daemon=True).start()
    assert load_config().require().api_key == "k1"


@posix_only
def test_a_pipe_that_nobody_writes_is_skipped_and_named(home, monkeypatch):
    os.mkfifo(home / ".env")
    monkeypatch.setattr(env_file, "_PIPE_WAIT_S", 0.05)
    assert load_config().settings.unused_files == (
        "~/.env is a named pipe that was not written within 0.05 s, skipped.",
    )
