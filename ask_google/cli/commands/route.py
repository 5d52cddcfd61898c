"""`route`: the routing decision, without an answer."""

from collections.abc import Sequence

import typer

from ask_google.answering.intake import AskOptions
from ask_google.cli.console import command, show, show_json
from ask_google.cli.decoding import Decoder
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.inputs import Inputs, read_question, with_context
from ask_google.cli.options import AsJson, Encoding, Files, NoStdin, QuestionWords, Verbose, examples
from ask_google.cli.parsing import Command
from ask_google.client import Client
from ask_google.config.loader import Config
from ask_google.models import Route

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google route latest Node LTS", 'ask-google route --json "Postgres vs MySQL for queues"')


@app.command(cls=Command, epilog=EXAMPLES)
def route(
    words: QuestionWords = None,
    files: Files = None,
    no_stdin: NoStdin = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Show which model a question would go to, and why."""
    with command(as_json=as_json, verbose=verbose) as config:
        run_route(config, words or (), files or (), no_stdin=no_stdin, encoding=encoding, as_json=as_json)


def run_route(
    config: Config, words: Sequence[str], files: Sequence[str], *, no_stdin: bool, encoding: str | None, as_json: bool
) -> None:
    client = Client(config.require(engine="gemini"))
    given = Inputs(words=words, files=files, no_stdin=no_stdin, decoder=Decoder(encoding))
    text = read_question(client, given, {})
    options = with_context(client, text, given, {})
    decision = client.route_locally(text, **options) or _ask_router(client, text, options)
    model_id = client.settings.model_id(decision.model)
    if as_json:
        show_json({"model": decision.model, "model_id": model_id} | vars(decision))
    else:
        show(f"{decision.model} ({model_id})\n{decision.decided_by}: {decision.reason}")


def _ask_router(client: Client, text: str, options: AskOptions) -> Route:

    return run_and_close(client, lambda: client.route(text, **options))
