"""`check-env`: the set-up as ask-google sees it."""

from typing import Annotated, Any

import typer

from ask_google.cli.checkup import check_up
from ask_google.cli.console import command, counted, show, show_json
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
        report, exit_code = check_up(config, live=live)
        if as_json:
            show_json(report)
        else:
            show(_as_text(report, everything=everything))
        raise typer.Exit(exit_code)


def _spelt(value: object) -> str:
    if value is None:
        return "unset"
    return str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())


def _verdict(report: dict[str, Any]) -> str:
    if count := len(report["problems"]):
        return f"Not ready: {counted(count, 'problem')}."
    return "Ready." if report["features"]["ask"].startswith("ready") else "Ready for search only."


def _as_text(report: dict[str, Any], *, everything: bool) -> str:
    settings = [each for each in report["settings"] if everything or each["origin"] != "default"]
    width = max((len(each["name"]) for each in settings), default=0)
    features = [
        f"{name}: {state}"
        for name, state in report["features"].items()
        if everything or name in ("ask", "links") or (name == "search" and state.startswith("ready"))
    ]
    files = [f"{name}: {state}" for name, state in report["env_files"].items() if everything or state != "not found"]
    sections = [
        [_verdict(report), *(f"[{each['category']}] {each['message']}\n{each['hint']}" for each in report["problems"])],
        features + ([f"live call: {report['live']['result']}"] if "live" in report else []),
        [f"{each['name']:<{width}}  {_spelt(each['value'])}  ({each['origin']})" for each in settings],
        [f"Note: {note}" for note in report["notes"]],
        [*files, f"ask-google {report['version']} on Python {report['python']}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
