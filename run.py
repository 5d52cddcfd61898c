"""Runs ask-google from a clone with nothing but Python 3.11+, setting up .venv the first time.

python3 run.py ask "What is the latest Node LTS?"   (or any other ask-google command)
python3 run.py test [pytest arguments]
python3 run.py demo
python3 run.py bench [--peer COMMAND | --live]
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "test": ["pytest", "-n", "auto"],
    "demo": ["tests.fakes.demo"],
    "bench": ["tests.bench"],
}


def set_up(*, for_development: bool) -> None:
    stamp = VENV / ("installed-dev" if for_development else "installed")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr)
    steps = [
        [sys.executable, "-m", "venv", str(VENV)],
        [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", ".[dev]" if for_development else "."],
    ]
    for step in steps:
        # stdin and stdout belong to the question and its answer.
        if subprocess.run(step, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            sys.exit("Set-up failed; see the message above.")
    stamp.write_text(wanted)


def main() -> int:
    if sys.hexversion < 0x030B0000:
        sys.exit("ask-google needs Python 3.11 or later.")
    task, *arguments = sys.argv[1:] or ["--help"]
    set_up(for_development=task in ("test", "bench"))
    # -P keeps the modules of whichever folder you ask from out of the import path.
    module = ["-m", *TASKS[task]] if task in TASKS else ["-P", "-m", "ask_google", task]
    command = [str(PYTHON), *module, *arguments]
    with subprocess.Popen(command, cwd=ROOT if task in TASKS else None) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child, which decides
        return process.wait()


if __name__ == "__main__":
    sys.exit(main())
