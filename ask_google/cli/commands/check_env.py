"""The `check-env` command, which shows the set-up as ask-google sees it."""

import platform
from typing import Annotated, Any

import typer

from ask_google import __version__
from ask_google.cli.checkup import Checkup, check_up
from ask_google.cli.console import command, counted, error_json, show, show_json
from ask_google.cli.options import AsJson, Verbose, examples
from ask_google.cli.parsing import Command

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google check-env", "ask-google check-env --all", "ask-google check-env --live")


@app.command(cls=Command, epilog=EXAMPLES)
def check_env(
    live: Annotated[bool, typer.Option("--live", help="Also make one real grounded call, for a few cents.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every setting, also those at their default.")] = False,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Check the key and the settings, and show where each came from."""
    with command(as_json=as_json, verbose=verbose) as config:
        checkup = check_up(config, live=live)
        if as_json:
            show_json(_as_object(checkup))
        else:
            show(_as_text(checkup, everything=everything))
        if checkup.problems:
            raise typer.Exit(checkup.problems[0].exit_code)


def _as_object(checkup: Checkup) -> dict[str, Any]:
    report: dict[str, Any] = {
        "version": __version__,
        "python": platform.python_version(),
        "env_files": checkup.env_files,
        "settings": [vars(setting) for setting in checkup.settings],
        "notes": checkup.notes,
        "features": checkup.features,
    }
    if checkup.live:
        report["live"] = vars(checkup.live)
    report["ok"] = not checkup.problems
    report["problems"] = [error_json(problem) for problem in checkup.problems]
    return report


def _as_text(checkup: Checkup, *, everything: bool) -> str:
    """Return the report, with the verdict first. Unless `everything` is wanted, it leaves out what is not set up."""
    sections = [
        _verdict_lines(checkup),
        _feature_lines(checkup, everything=everything),
        _setting_lines(checkup, everything=everything),
        [f"Note: {note}" for note in checkup.notes],
        _closing_lines(checkup, everything=everything),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _verdict_lines(checkup: Checkup) -> list[str]:
    if not checkup.problems:
        return ["Ready." if _is_ready(checkup, "ask") else "Ready for search only."]
    lines = [f"Not ready: {counted(len(checkup.problems), 'problem')}."]
    for problem in checkup.problems:
        fields = error_json(problem)
        lines.append(f"[{fields['category']}] {fields['message']}\n{fields['hint']}")
    return lines


def _feature_lines(checkup: Checkup, *, everything: bool) -> list[str]:
    notable = {"ask", "links"}
    if _is_ready(checkup, "search"):
        notable.add("search")
    lines = [f"{name}: {state}" for name, state in checkup.features.items() if everything or name in notable]
    if checkup.live:
        lines.append(f"live call: {checkup.live.result}")
    return lines


def _setting_lines(checkup: Checkup, *, everything: bool) -> list[str]:
    settings = [setting for setting in checkup.settings if everything or setting.origin != "default"]
    width = max((len(setting.name) for setting in settings), default=0)
    return [f"{setting.name:<{width}}  {_value_text(setting.value)}  ({setting.origin})" for setting in settings]


def _closing_lines(checkup: Checkup, *, everything: bool) -> list[str]:
    lines = [f"{name}: {state}" for name, state in checkup.env_files.items() if everything or state != "not found"]
    lines.append(f"ask-google {__version__} on Python {platform.python_version()}")
    return lines


def _is_ready(checkup: Checkup, feature: str) -> bool:
    return checkup.features[feature].startswith("ready")


def _value_text(value: object) -> str:
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return "true" if value else "false"
    return " ".join(str(value).split())
