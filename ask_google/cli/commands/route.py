"""`route`: the routing decision, without an answer."""

from ask_google.cli.console import command
from ask_google.cli.options import AsJson, Encoding, Files, NoStdin, QuestionWords, Verbose, examples

EXAMPLES = examples("ask-google route latest Node LTS", 'ask-google route --json "Postgres vs MySQL for queues"')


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
        from ask_google.cli.commands.route_work import run_route

        run_route(config, words or (), files or (), no_stdin=no_stdin, encoding=encoding, as_json=as_json)
