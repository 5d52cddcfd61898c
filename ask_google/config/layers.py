"""Where settings come from, in the order in which they win, and how far each source is trusted."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ask_google.config.env_file import UnusableFileError, read_bytes, variables
from ask_google.config.gemini_cli import passed_on
from ask_google.config.paths import expand_home
from ask_google.config.settings import SPECS
from ask_google.config.tracking import why_distrusted

ENVIRONMENT = "the environment"
PROJECT_FILE = "./.env"
HOME_FILE = "~/.env"
# Whoever sets these and a proxy can read the key on its way.
CERTIFICATE_NAMES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
PLACEHOLDER = re.compile(
    r"\$\{.*\}|\$\w+|%\w+%|<.*>|\{\{.*\}\}|x+|\.+|changeme|placeholder|todo|none|null|undefined"
    r"|(?:your|paste|insert|replace)[-_ ][a-z_ -]*",
    re.IGNORECASE,
)


class Layer(NamedTuple):
    origin: str
    values: Mapping[str, str | None]  # None stands for a line that could not be parsed
    state: str = "found"
    is_used: bool = True  # false for a file that is there, but skipped or ignored
    passed_on: tuple[str, ...] = ()  # the names that Gemini CLI put into our environment from it

    @property
    def is_project(self) -> bool:
        return self.origin not in (ENVIRONMENT, HOME_FILE)


def load_layers(environ: Mapping[str, str]) -> list[Layer]:
    """The environment, the project's files, and last ~/.env."""
    home_file = expand_home(HOME_FILE)
    names = [name for spec in SPECS.values() for name in spec.names]
    traced = passed_on(environ, names, home_file.parent)
    from_files = {name for values in traced.values() for name in values}
    own = {name: value for name, value in environ.items() if name not in from_files} if traced else environ
    # In the home folder, ./.env is the user's own file and is trusted as such.
    paths = dict.fromkeys([*traced, *([] if _is_here(home_file.parent) else [Path(".env")])])
    return [
        Layer(ENVIRONMENT, own),
        *(_project_layer(path, traced.get(path, {})) for path in paths),
        # With no home at all, `~` would be a folder in the project.
        _file_layer(HOME_FILE, home_file) if home_file.is_absolute() else Layer(HOME_FILE, {}, "not found"),
    ]


def _is_here(folder: Path) -> bool:
    with suppress(OSError):
        return folder.is_absolute() and folder.samefile(".")
    return False


def _file_layer(origin: str, path: Path) -> Layer:
    try:
        data = read_bytes(path, may_be_pipe=origin == HOME_FILE)
    except UnusableFileError as unusable:
        return Layer(origin, {}, f"{unusable}, skipped", is_used=False)
    return Layer(origin, {}, "not found") if data is None else Layer(origin, variables(data))


def _project_layer(path: Path, passed: Mapping[str, str]) -> Layer:
    origin = path.as_posix() if path.parts[0] == ".." else f"./{path.as_posix()}"
    layer = _file_layer(origin, path) if origin == PROJECT_FILE else Layer(origin, {}, "passed on by Gemini CLI")
    layer = layer._replace(values={**layer.values, **passed}, passed_on=tuple(passed))
    texts = (layer.values.get(name, "") for spec in SPECS.values() if spec.from_project for name in spec.names)
    if any(text != "" for text in texts) and (reason := why_distrusted(path)):
        return layer._replace(state=f"ignored, as {reason}", is_used=False)
    return layer
