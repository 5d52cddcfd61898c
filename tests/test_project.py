"""The installed commands, their start-up imports, and the files that must agree with the code."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from ask_google import __version__
from ask_google.config.settings import SPECS
from ask_google.engines.registry import ANSWER_ENGINES, SEARCH_ENGINES
from tests.cli.commands import COMMANDS, command_paths, subcommands
from tests.conftest import COMMAND, cli, posix_only
from tests.generated import FILES, ROOT

SCRIPTS = Path(sysconfig.get_path("scripts"))
SOURCES = list((ROOT / "ask_google").rglob("*.py"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")]
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# Matches text in quotes, and whatever follows " -- ".
NOT_OUR_OPTIONS = re.compile(r"""(["']).*?(\1|$)| -- .*""")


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
    listed = re.findall(r"│ ([a-z][\w-]+)  ", cli("--help").stdout)
    assert listed[:5] == ["ask", "login", "history", "open", "usage"]
    assert [name for name in COMMANDS if "Examples:" not in cli(name, "--help").stdout] == []


@pytest.mark.parametrize("arguments", [["--version"], ["check-env"], ["route", "latest Node"], ["usage"], ["history"]])
def test_quick_commands_load_no_heavy_library(arguments):
    log = output(sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, input="").stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "typer" in loaded
    assert not loaded & {"google", "mcp", "httpx2", "rich", "playwright", "genai_prices", "openpyxl"}


@pytest.mark.parametrize(
    ("words", "expected", "loaded"), [("ask-google hi", "history", []), ("ask-google usage --d", "--days", ["usage"])]
)
def test_completion_loads_only_the_command_that_was_typed(env, words, expected, loaded):
    env(_ASK_GOOGLE_COMPLETE="complete_bash", COMP_WORDS=words, COMP_CWORD=words.count(" "))
    result = output(sys.executable, "-v", *COMMAND[1:])
    assert result.stdout.split() == [expected]
    assert re.findall(r"import 'ask_google.cli.commands.(\w+)'", result.stderr) == loaded


def test_help_lists_each_command_by_its_own_summary(env):
    env(COLUMNS=200)
    listed = dict(re.findall(r"│ ([a-z][\w-]+)  +(.*?) *│", cli("--help").stdout))
    assert listed == {name: command.help.splitlines()[0] for name, command in COMMANDS.items()}


def singles_out_an_engine(source):
    """However it then tells engines apart, code needs one's name, its package or the provider setting."""
    engines = {*ANSWER_ENGINES, *SEARCH_ENGINES}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)) if text in {*engines, "vertex"}:
                return True
            case ast.Attribute(attr="provider"):
                return True
            case ast.Import() | ast.ImportFrom():
                path = re.findall(r"\w+", ast.unparse(node))
                if "engines" in path and engines & set(path):
                    return True
    return False


@pytest.mark.parametrize(
    "source",
    [
        "'gemini' != name",
        "kind in {'quarry', 'other'}",
        "match name:\n case 'browser': pass",
        "settings.provider is VERTEX",
        "from ask_google.engines.gemini.engine import GeminiEngine",
        "from ask_google.engines import gemini",
    ],
)
def test_each_way_to_single_out_an_engine_is_seen(source):
    assert singles_out_an_engine(source)


def test_nothing_outside_the_engines_knows_which_engine_it_has():
    allowed = (
        "engines/",
        "config/settings.py",  # the defaults
        "config/value_types.py",  # the names that the settings allow
        "cli/checkup.py",  # these three set up one engine
        "cli/commands/browser_setup.py",
        "cli/commands/login.py",
        "research/starting.py",  # tells one account's runs from another's
        "servers/mcp/quarry_tools.py",  # the tools of Quarry's own server
    )
    names = {path.relative_to(ROOT / "ask_google").as_posix(): path for path in SOURCES}
    outside = (name for name in names if not name.startswith(allowed))
    assert [name for name in outside if singles_out_an_engine(names[name].read_bytes())] == []


def test_no_modules_import_each_other():
    graph = grimp.build_graph("ask_google", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports["ask_google"] = set()  # it names the public API for type checkers, and imports none of it
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)


def options_of(command):
    """Return the long options of the command and of its subcommands."""
    options = set()
    for parameter in command.params:
        options.update(name for name in (*parameter.opts, *parameter.secondary_opts) if name.startswith("--"))
    for subcommand in subcommands(command).values():
        options |= options_of(subcommand)
    return options


@pytest.mark.parametrize("name", COMMANDS)
def test_the_docs_show_each_command_and_name_all_its_options_and_no_others(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    examples = re.findall(rf"ask-google {name}(?![\w-])([^\n`|;&#]*)", manual)
    assert examples or re.search(rf"^#+ `?{name}`?$", manual, re.MULTILINE)
    options = options_of(COMMANDS[name])
    assert options - set(OPTION.findall(manual)) == set()
    arguments = [NOT_OUR_OPTIONS.sub(" ", example) for example in examples]
    assert set(OPTION.findall(" ".join(arguments))) - options - {"--help"} == set()


def test_the_docs_name_only_real_settings_and_files():
    settings = {name for spec in SPECS.values() for name in spec.names}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"\bASK_GOOGLE_[A-Z_]+", text)) - settings == set()
        links = re.findall(r"\]\(((?!http)[\w./-]+)[#)]", text)
        assert [link for link in links if not (page.parent / link).exists()] == []


SINGLE_QUOTED = re.compile(r"(?:^|[\s=])'[^'\s][^'\n]*'(?!\w)")


def test_help_and_the_docs_quote_as_cmd_and_powershell_need():
    """cmd knows only double quotes."""
    texts = [cli(*path, "--help").stdout for path in command_paths()]
    for page in [*PAGES, *ROOT.glob("skills/*/SKILL.md")]:
        text = page.read_text(encoding="utf-8").replace("\\\n", "")
        if page.name == "README.md":
            texts.append(text)
        else:
            texts += re.findall(r"(?:ask-google |`--)[^\n`|]*", text)
    for text in texts:
        assert SINGLE_QUOTED.findall(text) == []


# Matches an option or a command of ours before a single quote, as in -f '*.py'.
BEFORE_SINGLE_QUOTE = re.compile(r"(?:(?:^|[\s`])--?[a-z][a-z-]*|ask-google(?: \w+)?) '")


def test_hints_quote_as_cmd_and_powershell_need():
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not BEFORE_SINGLE_QUOTE.search(node.value), path


def test_the_demo_says_that_it_is_canned():
    result = output(sys.executable, "-m", "tests.fakes.demo", cwd=ROOT)
    assert result.returncode == 0
    assert "canned" in result.stderr
    assert "PEP 680.[1,2]" in result.stdout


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


def test_no_two_classes_share_a_name():
    names = Counter()
    for path in SOURCES:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                names[node.name] += 1
    assert [name for name, count in names.items() if count > 1] == []
