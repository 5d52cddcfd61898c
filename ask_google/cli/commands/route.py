"""`route`: the routing decision, without an answer."""

from typing import TYPE_CHECKING

from ask_google.cli.console import command, show, show_json
from ask_google.cli.options import AsJson, Files, NoStdin, QuestionWords, Verbose, examples

if TYPE_CHECKING:
    from ask_google.client import Client
    from ask_google.models import Route

EXAMPLES = examples("ask-google route latest Node LTS", 'ask-google route --json "Postgres vs MySQL for queues"')


def route(
    words: QuestionWords = None,
    files: Files = None,
    no_stdin: NoStdin = False,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Show which model a question would go to, and why."""
    with command(as_json=as_json, verbose=verbose) as config:
        from ask_google.cli import inputs
        from ask_google.client import Client

        settings = config.require(engine="gemini")
        text = inputs.read_question(words, settings)
        context = inputs.read_context(files, settings, use_stdin=not (no_stdin or inputs.comes_from_stdin(words)))
        client = Client(settings)
        inputs.tell_what_leaves(client.check(text, context=context), is_masked=True)
        decision = client.route_locally(text, context=context) or _ask_router(client, text, context)
        model_id = settings.model_id(decision.model)
        if as_json:
            show_json({"model": decision.model, "model_id": model_id} | vars(decision))
        else:
            show(f"{decision.model} ({model_id})\n{decision.decided_by}: {decision.reason}")


def _ask_router(client: "Client", text: str, context: str) -> "Route":
    from ask_google.cli.event_loop import run

    async def decide() -> "Route":
        async with client:
            return await client.route(text, context=context)

    return run(decide())
