"""`history`: list, show and clear past conversations."""

import sys
import time
from contextlib import closing
from typing import Annotated

import typer

from ask_google.cli.console import command, note, show, show_json
from ask_google.cli.options import AsJson, Plain, examples

app = typer.Typer(epilog=examples("ask-google history", "ask-google history show 12", "ask-google history clear"))
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="How many to list.")]


@app.callback(invoke_without_command=True)
def history(context: typer.Context, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List, show or clear your conversations of the last 30 days."""
    if context.invoked_subcommand is None:
        list_questions(limit, as_json)


@app.command("list")
def list_questions(limit: Limit = 20, as_json: AsJson = False) -> None:
    """List past questions, newest first."""
    with command(as_json=as_json) as config:
        from ask_google.store.conversations import recent
        from ask_google.store.database import Store

        with closing(Store(config.require())) as store:
            entries = recent(store, limit)
        if as_json:
            show_json([vars(entry) | {"asked_at": _when(entry.asked_at)} for entry in entries])
            return
        for entry in entries:
            follows = f"(after {entry.follows}) " if entry.follows else ""
            when = _when(entry.asked_at)[:16].replace("T", " ")
            show(f"{entry.id:>4}  {when}  {follows}{config.scrubber.line(entry.question, 100)}")
        if not entries:
            note("The history is empty.")


@app.command("show")
def show_conversation(
    last_id: Annotated[int | None, typer.Argument(metavar="ID", help="The latest, if left out.")] = None,
    as_json: AsJson = False,
    plain: Plain = False,
) -> None:
    """Show a conversation, up to the answer with this id."""
    with command(as_json=as_json) as config:
        from ask_google.render import markdown, terminal
        from ask_google.safety.scrubbing import escape_markdown
        from ask_google.store.conversations import conversation
        from ask_google.store.database import Store

        with closing(Store(config.require())) as store:
            exchanges = conversation(store, last_id)
        if as_json:
            show_json(
                [
                    {"id": each.id, "asked_at": _when(each.asked_at), "question": each.question}
                    | {"answer": each.cited_text, "sources": [vars(source) for source in each.sources]}
                    for each in exchanges
                ]
            )
            return
        for each in exchanges:
            question = escape_markdown(config.scrubber.line(each.question, len(each.question) + 1))
            text = f"## {each.id}. {question}\n\nAsked {_when(each.asked_at)[:10]}"
            text += f"{'.' if each.sources else '. No sources.'}\n\n{each.cited_text.rstrip()}"
            if plain or not sys.stdout.isatty():
                show(f"{text}\n\n{markdown.source_list(each.sources)}".rstrip())
            else:
                console, hyperlinks = terminal.make_console(), terminal.shows_hyperlinks()
                terminal.print_cited(console, text, each.sources, config.scrubber, hyperlinks=hyperlinks)
            show("")


@app.command("clear")
def clear_history() -> None:
    """Delete every conversation. Spending records stay."""
    with command() as config:
        from ask_google.store.conversations import clear
        from ask_google.store.database import Store

        with closing(Store(config.require())) as store:
            note(f"Deleted {clear(store)} answer(s).")


def _when(timestamp: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(timestamp))
