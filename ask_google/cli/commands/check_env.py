"""`check-env`: the set-up as ask-google sees it."""

from typing import Annotated, Any

import typer

from ask_google.cli.console import command, show, show_json
from ask_google.cli.options import AsJson, Verbose, examples

EXAMPLES = examples("ask-google check-env", "ask-google check-env --live")


def check_env(
    live: Annotated[bool, typer.Option("--live", help="Also make one real grounded call, for a few cents.")] = False,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Check the key and the settings, and show where each came from."""
    with command(as_json=as_json, verbose=verbose) as config:
        from ask_google.cli.checkup import check_up

        report, exit_code = check_up(config, live=live)
        if as_json:
            show_json(report)
        else:
            show(_as_text(report))
        raise typer.Exit(exit_code)


def _spelt(value: object) -> str:
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _as_text(report: dict[str, Any]) -> str:
    width = max(len(setting["name"]) for setting in report["settings"])
    sections = [
        [f"ask-google {report['version']} on Python {report['python']}"]
        + [f"{name}: {state}" for name, state in report["env_files"].items()],
        [f"{each['name']:<{width}}  {_spelt(each['value'])}  ({each['origin']})" for each in report["settings"]],
        [f"Note: {note}" for note in report["notes"]],
        [f"{name}: {state}" for name, state in report["features"].items()]
        + ([f"live call: {report['live']['result']}"] if "live" in report else []),
        [f"[{each['category']}] {each['message']}\n{each['hint']}" for each in report["problems"]],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
