"""The files that are made from the code. `python -m tests.generated` rewrites them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from ask_google.config.settings import SPECS, Settings
from ask_google.config.value_types import SWITCH, THINKING
from ask_google.models import ThinkingLevel

ROOT = Path(__file__).parents[1]
COMPLETIONS = {"bash": "ask-google.bash", "zsh": "_ask-google", "fish": "ask-google.fish"}
OVERRIDES_HEAD = '''\
"""The keywords of `Client`, for type checkers. `python -m tests.generated` writes this from the table of settings."""

from pathlib import Path
from typing import Literal, TypedDict


class Overrides(TypedDict, total=False):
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


def completion_script(shell):
    env = os.environ | {"_ASK_GOOGLE_COMPLETE": f"source_{shell}"}
    command = [sys.executable, "-m", "ask_google"]
    # compinit ignores a file that does not begin with #compdef.
    script = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.strip() + "\n"
    # Loaded from fpath, the file is itself the completion function, and would only define Typer's on the first Tab.
    on_first_tab = '[[ $funcstack[1] != _ask-google ]] || _ask_google_completion "$@"\n'
    return script + on_first_tab if shell == "zsh" else script


def default_of(field):
    value = getattr(Settings, field)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def env_example():
    head = "# Copy to ~/.env. A project's ./.env can set only some of these: see docs/settings.md.\n"
    blocks = [
        f"# {spec.purpose}\n{spec.login_name or f'# {spec.name}'}={default_of(field)}\n"
        for field, spec in SPECS.items()
    ]
    return "\n".join([head, *blocks])


def setting_row(field):
    spec, default = SPECS[field], default_of(field)
    allowed = spec.value_type.allowed
    is_choice = re.match(r"[a-z-]+(, | or )", allowed) and spec.value_type is not SWITCH
    purpose = spec.purpose + (f" Use {allowed}." if is_choice else "")
    purpose += f" Also `{spec.synonym}`." if spec.synonym else ""
    return f"| `{spec.name}`{'†' * spec.from_project} | {default and f'`{default}`'} | {purpose} |\n"


def settings_page():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    tables = {"Common setting": COMMON_SETTINGS, "Setting": [field for field in SPECS if field not in COMMON_SETTINGS]}
    return re.sub(
        r"^(\| (Common setting|Setting) \|.*\n.*\n)(?:\|.*\n)*",
        lambda table: table[1] + "".join(map(setting_row, tables[table[2]])),
        page,
        flags=re.MULTILINE,
    )


def overrides_module():
    def spelling(hint):
        if get_origin(hint) is Literal:
            return f"Literal[{', '.join(map(json.dumps, get_args(hint)))}]"
        base = next(iter(get_args(hint)), hint)
        return "Path | str" if base is Path else base.__name__

    hints = get_type_hints(Settings)
    lines = [
        f"    {field}: {spelling(ThinkingLevel if spec.value_type is THINKING else hints[field])} | None\n"
        for field, spec in SPECS.items()
    ]
    return OVERRIDES_HEAD + "".join(lines)


FILES = {
    ".env.example": env_example,
    "docs/settings.md": settings_page,
    "ask_google/config/overrides.py": overrides_module,
} | {f"completions/{name}": lambda shell=shell: completion_script(shell) for shell, name in COMPLETIONS.items()}

if __name__ == "__main__":
    for name, make in FILES.items():
        (ROOT / name).write_text(make(), encoding="utf-8", newline="\n")
