"""Hands a URL to the user's graphical browser.

The standard library's `webbrowser` would fall back to a text-mode one, and wait for it to end.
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

_TEXT_MODE = re.compile(r"browsh|carbonyl|cha|edbrowse|e?links2?|lynx|w3m|www-browser")
_RUN_BY_A_SHELL = (".bat", ".cmd")
_FAILS_WITHIN_S = 1


def open_in_browser(url: str) -> bool:
    """Whether a browser took it."""
    if any(_started([*command, url]) for command in _browsers()):
        return True
    if sys.platform == "win32":
        with suppress(OSError):
            os.startfile(url)
            return True
    return False


def _browsers() -> Iterator[list[str]]:
    """BROWSER needs no display: remote editors and WSL set it to a program that reaches the user's desktop."""
    for choice in os.environ.get("BROWSER", "").split(os.pathsep):
        with suppress(ValueError):
            words = [choice] if shutil.which(choice) else shlex.split(choice)
            command = [word for word in words if word not in ("%s", "&")]
            # In `sh -c "browser %s"`, the URL would be part of a script.
            if command and not any("%s" in word for word in command):
                yield command
    if sys.platform == "darwin":
        if "SSH_CONNECTION" not in os.environ:
            yield ["open"]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        yield ["xdg-open"]


def _started(command: list[str]) -> bool:
    if not (program := shutil.which(command[0])) or program.lower().endswith(_RUN_BY_A_SHELL):
        return False
    if any(_TEXT_MODE.fullmatch(path.stem) for path in (Path(program), Path(program).resolve())):
        return False
    nothing = subprocess.DEVNULL
    try:
        # Without our terminal or pipes, it can neither take over the screen nor keep a script waiting.
        process = subprocess.Popen(
            [program, *command[1:]], stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
        )
        return process.wait(_FAILS_WITHIN_S) == 0
    except subprocess.TimeoutExpired:  # it is the browser itself, not a launcher
        return True
    except OSError:
        return False
