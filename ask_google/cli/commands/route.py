"""The `route` command, which shows the choice of model without asking for an answer."""

import typer

from ask_google.cli.console import command, show, show_json
from ask_google.cli.decoding import Decoder
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.inputs import Inputs, read_question
from ask_google.cli.options import AsJson, Encoding, Files, NoStdin, QuestionWords, Verbose, examples
from ask_google.cli.parsing import Command
from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline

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
        # Only the default engine has models to choose between.
        pipeline = Pipeline(config.require(engine=Settings.engine))
        inputs = Inputs(words=words or (), files=files or (), no_stdin=no_stdin, decoder=Decoder(encoding))
        question = pipeline.intake.read_options({})
        question = read_question(pipeline.intake, question, inputs)

        decision = run_and_close(pipeline, lambda: pipeline.route(question))
        model_id = pipeline.settings.model_id(decision.model)
        if as_json:
            show_json({"model": decision.model, "model_id": model_id} | vars(decision))
        else:
            show(f"{decision.model} ({model_id})\n{decision.decided_by}: {decision.reason}")
