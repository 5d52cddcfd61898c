"""The files that are made from the code. `python -m tests.generated` rewrites them."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Literal, get_args, get_origin, get_type_hints

from ask_google.config.settings import SPECS, Settings
from ask_google.config.value_types import SWITCH, THINKING
from ask_google.models import ThinkingLevel

ROOT = Path(__file__).parents[1]
OVERRIDES_HEAD = '''\
"""The keywords of `Client`, for type checkers. `python -m tests.generated` writes this from the table of settings."""

from pathlib import Path
from typing import Literal, TypedDict


class Overrides(TypedDict, total=False):
    """The settings that `Client` takes as keywords. A value of None leaves a setting as it is."""

    api_key: str | None
'''
COMMON_SETTINGS = (
    "google_api_key",
    "model",
    "thinking_flash",
    "instructions",
    "monthly_search_limit",
    "daily_search_limit",
    "timeout_ms",
    "history",
)
# This matches one of the page's two tables of settings, and captures the two lines of its header.
SETTINGS_TABLE = re.compile(
    r"""
    ^(?P<header> \|[ ](?P<title> Common[ ]setting | Setting )[ ]\|.*\n .*\n )
    (?: \|.*\n )*
    """,
    re.MULTILINE | re.VERBOSE,
)
# This matches the start of a list of choices, such as "gemini or vertex" or "auto, flash or flash-lite".
LIST_OF_CHOICES = re.compile(r"[a-z-]+(, | or )")


def completion_script(shell):
    env = os.environ | {"_ASK_GOOGLE_COMPLETE": f"source_{shell}"}
    result = subprocess.run([sys.executable, "-m", "ask_google"], env=env, capture_output=True, text=True, check=True)
    # The script is stripped because zsh's compinit ignores a file that does not begin with #compdef.
    script = result.stdout.strip() + "\n"
    if shell == "zsh":
        # Loaded from fpath, the file is itself the completion function, and the first Tab would only define Typer's.
        script += '[[ $funcstack[1] != _ask-google ]] || _ask_google_completion "$@"\n'
    return script


def default_of(field):
    """Return a setting's default as it would be written in a .env file."""
    value = getattr(Settings, field)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value)


def env_example():
    blocks = ["# Copy to ~/.env. A project's ./.env can set only some of these: see docs/settings.md.\n"]
    for field, spec in SPECS.items():
        # The key is the only setting that must be filled in, so every other line is commented out.
        variable = spec.login_name or f"# {spec.name}"
        blocks.append(f"# {spec.purpose}\n{variable}={default_of(field)}\n")
    return "\n".join(blocks)


def setting_row(field):
    spec = SPECS[field]
    name = f"`{spec.name}`"
    if spec.from_project:
        name += "†"

    default = default_of(field)
    if default:
        default = f"`{default}`"

    purpose = spec.purpose
    if spec.value_type is not SWITCH and LIST_OF_CHOICES.match(spec.value_type.allowed):
        purpose += f" Use {spec.value_type.allowed}."
    if spec.synonym:
        purpose += f" Also `{spec.synonym}`."
    return f"| {name} | {default} | {purpose} |\n"


def settings_page():
    """Return docs/settings.md with the rows of its two tables rewritten, and its prose as it is."""

    def rewritten_table(table):
        if table["title"] == "Common setting":
            fields = COMMON_SETTINGS
        else:
            fields = [field for field in SPECS if field not in COMMON_SETTINGS]
        return table["header"] + "".join(setting_row(field) for field in fields)

    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    return SETTINGS_TABLE.sub(rewritten_table, page)


def argument_type(hint):
    """Return the source code of the type that a keyword takes, without `None`, given the type of its setting."""
    if get_origin(hint) is Literal:
        choices = ", ".join(json.dumps(choice) for choice in get_args(hint))
        return f"Literal[{choices}]"
    if get_origin(hint) is UnionType:
        hint, _none = get_args(hint)
    if hint is Path:
        return "Path | str"
    return hint.__name__


def overrides_module():
    hints = get_type_hints(Settings)
    source = OVERRIDES_HEAD
    for field, spec in SPECS.items():
        hint = ThinkingLevel if spec.value_type is THINKING else hints[field]
        source += f"    {field}: {argument_type(hint)} | None\n"
    return source


# This has the function that returns each file's content, under the file's path.
FILES = {
    ".env.example": env_example,
    "docs/settings.md": settings_page,
    "ask_google/config/overrides.py": overrides_module,
    "completions/ask-google.bash": partial(completion_script, "bash"),
    "completions/_ask-google": partial(completion_script, "zsh"),
    "completions/ask-google.fish": partial(completion_script, "fish"),
}

if __name__ == "__main__":
    for name, generate in FILES.items():
        (ROOT / name).write_text(generate(), encoding="utf-8", newline="\n")
