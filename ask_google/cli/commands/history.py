"""`history`: list, search, show and delete past conversations."""

from typing import Annotated

import typer

from ask_google.cli.console import command
from ask_google.cli.options import AsJson, Plain, examples
from ask_google.cli.parsing import Command

app = typer.Typer(
    epilog=examples("ask-google history", "ask-google history --search tomllib", "ask-google history show 12")
)
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many to list.")]
Search = Annotated[
    str | None, typer.Option("--search", metavar="TEXT", help="Only questions or answers with this text, in any case.")
]


@app.callback(invoke_without_command=True)
def history(context: typer.Context, search: Search = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List, search, show or delete your conversations of the last 30 days."""
    if context.invoked_subcommand is None:
        list_questions(search, limit, as_json)
    elif search is not None:  # `history --search x clear` would delete everything
        raise typer.BadParameter(f"--search does not go before `{context.invoked_subcommand}`.", context)


@app.command("list", cls=Command, epilog=examples("ask-google history list --limit 50 --json"))
def list_questions(search: Search = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List past questions, newest first."""
    with command(as_json=as_json) as config:
        from ask_google.cli.commands.history_work import show_list

        show_list(config.require(), limit, search, as_json=as_json)


@app.command("show", cls=Command, epilog=examples("ask-google history show", "ask-google history show 12 --json"))
def show(
    last_id: Annotated[int | None, typer.Argument(metavar="ID", help="The latest, if left out.")] = None,
    as_json: AsJson = False,
    plain: Plain = False,
) -> None:
    """Show a conversation, up to the answer with this id."""
    with command(as_json=as_json) as config:
        from ask_google.cli.commands.history_work import show_conversation

        show_conversation(config.require(), last_id, as_json=as_json, plain=plain)


@app.command("delete", cls=Command, epilog=examples("ask-google history delete 12"))
def delete(exchange_id: Annotated[int, typer.Argument(metavar="ID", help="As `history` lists it.")]) -> None:
    """Delete one question, with its context and answer. Its follow-ups stay."""
    with command() as config:
        from ask_google.cli.commands.history_work import delete_one

        delete_one(config.require(), exchange_id)


@app.command("clear", cls=Command, epilog=examples("ask-google history clear"))
def clear() -> None:
    """Delete every conversation. Spending records stay."""
    with command() as config:
        from ask_google.cli.commands.history_work import delete_all

        delete_all(config.require())
