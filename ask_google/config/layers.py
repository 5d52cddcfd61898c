"""Finds the sources of settings, which are called layers, and decides which of them can be trusted."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ask_google.config import gemini_cli
from ask_google.config.env_file import UnusableFileError, read_bytes, variables
from ask_google.config.paths import expand_home
from ask_google.config.settings import SPECS
from ask_google.config.tracking import why_distrusted

ENVIRONMENT = "the environment"
PROJECT_FILE = "./.env"
HOME_FILE = "~/.env"
_NOT_FOUND = "not found"


class Layer(NamedTuple):
    """The environment or one .env file, with the variables that it sets."""

    origin: str  # Messages call the layer by this name.
    values: Mapping[str, str | None]  # None stands for a line that could not be parsed.
    state: str = "found"  # `check-env` shows these words.
    is_used: bool = True  # It is False for a file that exists, but is skipped or ignored.
    passed_on: tuple[str, ...] = ()  # Gemini CLI put these variables into our environment from this file.

    @property
    def is_project(self) -> bool:
        """Whether this is a project's file, which the user may not have written."""
        return self.origin not in (ENVIRONMENT, HOME_FILE)


def load_layers(environ: Mapping[str, str]) -> list[Layer]:
    """Return the environment, then the project's files, and last ~/.env. An earlier layer wins over a later one."""
    home_file = expand_home(HOME_FILE)
    passed_on_by_file = gemini_cli.passed_on(environ, _variable_names(), home_file.parent)

    project_files = list(passed_on_by_file)
    # In the home folder, ./.env is the user's own file and is trusted as such.
    if Path(PROJECT_FILE) not in project_files and not _is_current_folder(home_file.parent):
        project_files.append(Path(PROJECT_FILE))

    layers = [_environment_layer(environ, passed_on_by_file)]
    for path in project_files:
        layers.append(_project_layer(path, passed_on_by_file.get(path, {})))
    if home_file.is_absolute():
        layers.append(_file_layer(HOME_FILE, home_file, may_be_pipe=True))
    else:
        # The user has no home folder, so `~` would be a folder in the project.
        layers.append(Layer(HOME_FILE, {}, _NOT_FOUND))
    return layers


def _variable_names() -> list[str]:
    names = []
    for spec in SPECS.values():
        names += spec.names
    return names


def _is_current_folder(folder: Path) -> bool:
    try:
        return folder.is_absolute() and folder.samefile(".")
    except OSError:
        return False


def _environment_layer(environ: Mapping[str, str], passed_on_by_file: Mapping[Path, Mapping[str, str]]) -> Layer:
    """Return the environment without the variables that belong to a project's file."""
    if not passed_on_by_file:
        return Layer(ENVIRONMENT, environ)
    values = dict(environ)
    for passed_on in passed_on_by_file.values():
        for name in passed_on:
            values.pop(name, None)
    return Layer(ENVIRONMENT, values)


def _file_layer(origin: str, path: Path, *, may_be_pipe: bool = False) -> Layer:
    try:
        data = read_bytes(path, may_be_pipe=may_be_pipe)
    except UnusableFileError as error:
        return Layer(origin, {}, f"{error}, skipped", is_used=False)
    if data is None:
        return Layer(origin, {}, _NOT_FOUND)
    return Layer(origin, variables(data))


def _project_layer(path: Path, passed_on: Mapping[str, str]) -> Layer:
    origin = path.as_posix()
    if not origin.startswith("../"):
        origin = f"./{origin}"

    # Only ./.env is read. Any other file counts only with the variables that Gemini CLI passed on from it.
    if origin == PROJECT_FILE:
        layer = _file_layer(origin, path)
    else:
        layer = Layer(origin, {}, "passed on by Gemini CLI")
    layer = layer._replace(values={**layer.values, **passed_on}, passed_on=tuple(passed_on))

    # Git is asked only if its answer matters, since most projects' files set none of our variables.
    if _has_project_setting(layer):
        if reason := why_distrusted(path):
            return layer._replace(state=f"ignored, as {reason}", is_used=False)
    return layer


def _has_project_setting(layer: Layer) -> bool:
    """Return whether the layer has a value, or a broken line, for any setting that a project may set."""
    for spec in SPECS.values():
        if spec.from_project and any(layer.values.get(name, "") != "" for name in spec.names):
            return True
    return False
