"""`route`: the routing decision, without an answer."""

from typing import TYPE_CHECKING

from ask_google.cli.console import command, show, show_json
from ask_google.cli.options import AsJson, Files, NoStdin, QuestionWords, Verbose, examples

if TYPE_CHECKING:
    from ask_google.config.settings import Settings
    from ask_google.models import Question, Route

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
        from ask_google.answering.routing import route_without_model
        from ask_google.cli import inputs
        from ask_google.cli.commands.ask_one import outgoing
        from ask_google.models import Question

        settings = config.require(engine="gemini")
        text = inputs.read_question(words, settings)
        context = inputs.read_context(files, settings, use_stdin=not (no_stdin or inputs.comes_from_stdin(words)))
        question = Question(text, context=outgoing(context, config.scrubber, mask=True))
        decision = route_without_model(question, settings) or _ask_router(question, settings)
        model_id = settings.model_id(decision.model)
        if as_json:
            show_json({"model": decision.model, "model_id": model_id} | vars(decision))
        else:
            show(f"{decision.model} ({model_id})\n{decision.decided_by}: {decision.reason}")


def _ask_router(question: "Question", settings: "Settings") -> "Route":
    from contextlib import aclosing

    from ask_google.answering.answerer import Asker
    from ask_google.cli.event_loop import run

    async def decide() -> "Route":
        async with aclosing(Asker(settings)) as asker:
            return await asker.route(question)

    return run(decide())
