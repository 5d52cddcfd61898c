"""Hands a URL to the user's graphical browser.

The standard library's `webbrowser` would fall back to a text-mode browser, and wait for it to end.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_TEXT_MODE_BROWSER = re.compile(r"browsh|carbonyl|cha|edbrowse|e?links2?|lynx|w3m|www-browser")
# Windows runs these through its shell, which would read parts of the URL as commands.
_BATCH_FILE_ENDINGS = (".bat", ".cmd")
_LAUNCHER_ENDS_WITHIN_S = 1


def open_in_browser(url: str) -> bool:
    """Open the URL, and return whether a browser took it."""
    for command in _browser_commands():
        if _try_to_start([*command, url]):
            return True
    if sys.platform == "win32":
        with suppress(OSError):
            os.startfile(url)
            return True
    return False


def _browser_commands() -> Iterator[list[str]]:
    """Yield the commands to try, each of which takes the URL as its last argument."""
    # BROWSER needs no display: remote editors and WSL set it to a program that reaches the user's desktop.
    for entry in os.environ.get("BROWSER", "").split(os.pathsep):
        if command := _parse_command(entry):
            yield command
    if sys.platform == "darwin":
        if "SSH_CONNECTION" not in os.environ:
            yield ["open"]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        yield ["xdg-open"]


def _parse_command(entry: str) -> list[str]:
    """Return the words of one entry of BROWSER, such as `firefox --new-tab %s`, or none if it cannot be used."""
    try:
        # A program's path may have spaces or backslashes in it, and is then not split.
        words = [entry] if shutil.which(entry) else shlex.split(entry)
    except ValueError:
        return []
    command = [word for word in words if word not in ("%s", "&")]
    # In `sh -c "browser %s"`, the URL would be a part of a script.
    if any("%s" in word for word in command):
        return []
    return command


def _try_to_start(command: list[str]) -> bool:
    name, *arguments = command
    program = shutil.which(name)
    if not program or program.lower().endswith(_BATCH_FILE_ENDINGS) or _is_text_mode(Path(program)):
        return False
    try:
        # Without our terminal or pipes, it can neither take over the screen nor keep a script waiting.
        process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return process.wait(_LAUNCHER_ENDS_WITHIN_S) == 0
    except subprocess.TimeoutExpired:
        return True  # It is the browser itself, and not a launcher.
    except OSError:
        return False


def _is_text_mode(program: Path) -> bool:
    names = (program.stem, program.resolve().stem)
    return any(_TEXT_MODE_BROWSER.fullmatch(name) for name in names)
