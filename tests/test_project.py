"""The installed commands, their start-up imports, and the files that must agree with the code."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import typer

from ask_google import __version__
from ask_google.cli.app import app
from ask_google.config.settings import SPECS
from tests.conftest import COMMAND, cli, posix_only
from tests.generated import FILES, ROOT

SCRIPTS = Path(sysconfig.get_path("scripts"))
COMMANDS = typer.main.get_command(app).commands
SOURCES = list((ROOT / "ask_google").rglob("*.py"))
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def output(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


@pytest.mark.parametrize("name", FILES)
def test_generated_files_are_current(name):
    assert (ROOT / name).read_text(encoding="utf-8") == FILES[name](), "run python -m tests.generated"


@pytest.mark.parametrize("command", [COMMAND, [SCRIPTS / "ask-google"], [SCRIPTS / "ask-google-mcp"]])
def test_each_entry_point(command):
    assert output(*command, "--version").stdout == f"ask-google {__version__}\n"
    assert "Examples:" in output(*command, "--help").stdout


def test_help_leads_with_the_main_commands_and_each_has_examples():
    assert re.findall(r"│ ([a-z][\w-]+)  ", cli("--help").stdout)[:4] == ["ask", "route", "check-env", "serve"]
    assert [name for name in COMMANDS if "Examples:" not in cli(name, "--help").stdout] == []


@pytest.mark.parametrize("arguments", [["--version"], ["check-env"], ["route", "latest Node"], ["usage"], ["history"]])
def test_quick_commands_load_no_heavy_library(arguments):
    log = output(sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, input="").stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "typer" in loaded
    assert not loaded & {"google", "mcp", "httpx2", "rich", "playwright", "genai_prices", "openpyxl"}


def test_nothing_outside_the_engines_asks_which_engine_it_has():
    asking = re.compile(r"isinstance\(.*Engine\b|(?:engine|\.id|model) *(?:[!=]=|in) *\(?\"(?:gemini|browser|quarry)\"")
    outside = (path for path in SOURCES if "engines" not in path.relative_to(ROOT).parts)
    assert [path.name for path in outside if asking.search(path.read_text(encoding="utf-8"))] == []


def test_the_docs_cover_every_command_and_option_and_name_only_real_settings_and_files():
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    options = {name for command in COMMANDS.values() for each in command.params for name in each.opts if "--" in name}
    assert [name for name in {*COMMANDS, *options} if name not in manual] == []
    assert set(re.findall(r"\bASK_GOOGLE_[A-Z_]+", manual)) <= {spec.name for spec in SPECS.values()}
    for page in PAGES:
        links = re.findall(r"\]\(((?!http)[\w./-]+)[#)]", page.read_text(encoding="utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_demo_says_that_it_is_canned():
    result = output(sys.executable, "-m", "tests.fakes.demo", cwd=ROOT)
    assert (result.returncode, "canned" in result.stderr, "PEP 680.[1,2]" in result.stdout) == (0, True, True)


SHELL_SCRIPTS = {
    "bash": "source ask-google.bash; COMP_WORDS=(ask-google ask -m fl); COMP_CWORD=3; "
    '_ask_google_completion ask-google; echo "${COMPREPLY[@]}"',
    "fish": "source ask-google.fish; complete --do-complete 'ask-google ask -m fl'",
    # A real line editor on a pseudo-terminal, with the script loaded from fpath.
    "zsh": """zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'fpath=($PWD $fpath); autoload -U compinit; compinit -u -D'
        zpty -wn shell $'ask-google ask -m flash-\\t'; zpty -r shell screen '*lite*'; print -r -- "$screen" """,
}


@posix_only
@pytest.mark.parametrize("shell", SHELL_SCRIPTS)
def test_model_names_complete_in_real_shells(env, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    env(PATH=f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", TERM="xterm")
    assert "flash-lite" in output(shell, "-c", SHELL_SCRIPTS[shell], cwd=ROOT / "completions").stdout
