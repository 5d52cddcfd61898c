"""The `history` command, which lists, searches, shows and deletes past conversations."""

from typing import Annotated, Any

import typer

from ask_google.cli.console import command, counted, note, show_json
from ask_google.cli.conversations import show_entries, show_exchanges
from ask_google.cli.formats import Format
from ask_google.cli.options import AsJson, Plain, examples
from ask_google.cli.parsing import Command, CommandGroup, peek
from ask_google.render.conversations import entry_object
from ask_google.store.history import History


class _HistoryGroup(CommandGroup):
    """The `history` command itself, which takes `history 12` for `history show 12`."""

    def expand_shortcut(self, ctx: Any, args: list[str]) -> list[str]:
        """Move any options behind the subcommand, which can refuse them: `--search x clear` must not clear all."""
        try:
            subcommand_args = peek(self, ctx, args).rest
        except typer.TyperException:
            return args  # The real parsing reports this error.
        if not subcommand_args:
            return args
        leading_options = args[: -len(subcommand_args)]
        if subcommand_args[0].isdecimal():
            subcommand_args = ["show", *subcommand_args]
        return [*subcommand_args, *leading_options]


app = typer.Typer(
    name="history",
    cls=_HistoryGroup,
    add_completion=False,
    epilog=examples("ask-google history", "ask-google history search tomllib", "ask-google history 12"),
)
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many to list.")]
Search = Annotated[
    str | None, typer.Option("--search", metavar="TEXT", help="Only questions or answers with all these words.")
]


@app.callback(invoke_without_command=True)
def history(context: typer.Context, search: Search = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List, search, show or delete your conversations of the last 30 days."""
    if context.invoked_subcommand is None:
        list_questions(search, limit, as_json)


@app.command("list", cls=Command, epilog=examples("ask-google history list --limit 50 --json"))
def list_questions(search: Search = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List past questions, newest first."""
    with command(as_json=as_json) as config, History(config.require()) as history:
        if search:
            entries = history.containing(search, limit)
        else:
            entries = history.recent(limit)

        if as_json:
            show_json([entry_object(entry) for entry in entries])
        elif entries:
            show_entries(entries)
        elif search:
            note("No question or answer has those words.")
        else:
            note("The history is empty.")


@app.command("search", cls=Command, epilog=examples("ask-google history search node lts"))
def search_questions(
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="In any order and case.")],
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List the questions that have all these words, in the question or its answer."""
    list_questions(" ".join(words), limit, as_json)


@app.command("show", cls=Command, epilog=examples("ask-google history show", "ask-google history show 12 --json"))
def show_conversation(
    last_id: Annotated[int | None, typer.Argument(metavar="ID", help="The latest, if left out.")] = None,
    resolve_links: Annotated[
        bool, typer.Option("--resolve-links", help="Swap Google's redirect links for the pages' URLs, and keep those.")
    ] = False,
    as_json: AsJson = False,
    plain: Plain = False,
) -> None:
    """Show a conversation, up to the answer with this id."""
    with command(as_json=as_json) as config, History(config.require()) as history:
        if resolve_links and last_id is None:
            # The user means the answer that they just got here, and not a newer one from another terminal.
            last_id = history.find_latest_id()
        exchanges = history.conversation(last_id)
        if resolve_links:
            from ask_google.cli.stored_links import resolve_stored_links  # This loads the pipeline.

            exchanges = resolve_stored_links(config, history, exchanges)
        show_exchanges(exchanges, Format.choose(as_json=as_json, plain=plain))


@app.command("delete", cls=Command, epilog=examples("ask-google history delete 12"))
def delete(exchange_id: Annotated[int, typer.Argument(metavar="ID", help="As `history` lists it.")]) -> None:
    """Delete one question, with its context and answer. Its follow-ups stay."""
    with command() as config, History(config.require()) as history:
        follow_up_ids = history.delete(exchange_id)
        message = f"Deleted answer {exchange_id}."
        if follow_up_ids:
            message += f" What followed it is still there: {', '.join(map(str, follow_up_ids))}."
        note(message)


@app.command("clear", cls=Command, epilog=examples("ask-google history clear"))
def clear() -> None:
    """Delete every conversation. Spending records stay."""
    with command() as config, History(config.require()) as history:
        deleted = history.clear()
        if deleted:
            note(f"Deleted {counted(deleted, 'answer')}.")
        else:
            note("The history is empty.")
