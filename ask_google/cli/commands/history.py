"""`history`: list, search, show and delete past conversations."""

import sys
import time
from contextlib import closing
from typing import Annotated, Any

import typer

from ask_google.citations.links import as_text
from ask_google.citations.outline import Outline
from ask_google.cli.console import command, counted, note, show, show_json
from ask_google.cli.options import AsJson, Plain, examples
from ask_google.cli.parsing import Command, CommandGroup
from ask_google.config.settings import Settings
from ask_google.render import markdown
from ask_google.render.objects import utc_time
from ask_google.safety.scrubbing import Scrubber, escape_markdown
from ask_google.store import conversations
from ask_google.store.conversations import Entry, Exchange
from ask_google.store.database import Store

app = typer.Typer(
    name="history",
    cls=CommandGroup,
    add_completion=False,
    epilog=examples("ask-google history", "ask-google history --search tomllib", "ask-google history show 12"),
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
        show_list(config.require(), limit, search, as_json=as_json)


@app.command("show", cls=Command, epilog=examples("ask-google history show", "ask-google history show 12 --json"))
def show_command(
    last_id: Annotated[int | None, typer.Argument(metavar="ID", help="The latest, if left out.")] = None,
    as_json: AsJson = False,
    plain: Plain = False,
) -> None:
    """Show a conversation, up to the answer with this id."""
    with command(as_json=as_json) as config:
        show_conversation(config.require(), last_id, as_json=as_json, plain=plain)


@app.command("delete", cls=Command, epilog=examples("ask-google history delete 12"))
def delete(exchange_id: Annotated[int, typer.Argument(metavar="ID", help="As `history` lists it.")]) -> None:
    """Delete one question, with its context and answer. Its follow-ups stay."""
    with command() as config:
        delete_one(config.require(), exchange_id)


@app.command("clear", cls=Command, epilog=examples("ask-google history clear"))
def clear() -> None:
    """Delete every conversation. Spending records stay."""
    with command() as config:
        delete_all(config.require())


def show_list(settings: Settings, limit: int, search: str | None, *, as_json: bool) -> None:
    with closing(Store(settings)) as store:
        entries = conversations.containing(store, search, limit) if search else conversations.recent(store, limit)
    if as_json:
        show_json([_entry_object(entry) for entry in entries])
    elif entries:
        show("\n".join(_entry_line(entry, settings.scrubber) for entry in entries))
    else:
        note("No question or answer has that text." if search else "The history is empty.")


def show_conversation(settings: Settings, last_id: int | None, *, as_json: bool, plain: bool) -> None:
    with closing(Store(settings)) as store:
        exchanges = conversations.conversation(store, last_id)
    if as_json:
        show_json([_exchange_object(each) for each in exchanges])
        return
    for each in exchanges:
        text = _exchange_markdown(each, settings.scrubber)
        if plain or not sys.stdout.isatty():
            show(f"{text}\n\n{markdown.source_list(each.sources)}".rstrip())
        else:
            from ask_google.render.terminal import make_console, print_cited, shows_hyperlinks

            opener, hyperlinks = f"ask-google open N --from {each.id}", shows_hyperlinks()
            print_cited(
                make_console(),
                text,
                each.sources,
                settings.scrubber,
                hyperlinks=hyperlinks,
                open_command=opener,
                uncited_text=each.text,
            )
        show("")


def delete_one(settings: Settings, exchange_id: int) -> None:
    with closing(Store(settings)) as store:
        follow_ups = conversations.delete(store, exchange_id)
    listed = ", ".join(map(str, follow_ups))
    note(f"Deleted answer {exchange_id}." + (f" What followed it is still there: {listed}." if follow_ups else ""))


def delete_all(settings: Settings) -> None:
    with closing(Store(settings)) as store:
        count = conversations.clear(store)
    note(f"Deleted {counted(count, 'answer')}." if count else "The history is empty.")


def _entry_line(entry: Entry, scrubber: Scrubber) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.asked_at))
    follows = f"(after {entry.follows}) " if entry.follows else ""
    return f"{entry.id:>4}  {when}  {follows}{scrubber.line(entry.question, 100)}"


def _entry_object(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "follows": entry.follows, "asked_at": utc_time(entry.asked_at), "question": entry.question}


def _exchange_object(exchange: Exchange) -> dict[str, Any]:
    return _entry_object(exchange) | {
        "answer": exchange.cited_text,
        "sources": [vars(source) for source in exchange.sources],
        "grounding_status": exchange.grounding_status,
        "cut_off": exchange.cut_off,
        "warnings": exchange.warnings,
        "attachments": exchange.attachments,
    }


def _exchange_markdown(exchange: Exchange, scrubber: Scrubber) -> str:
    question = escape_markdown(scrubber.line(exchange.question, len(exchange.question) + 1))
    facts = time.strftime("Asked %Y-%m-%d", time.localtime(exchange.asked_at))
    if exchange.attachments:
        facts += f", with {escape_markdown(scrubber.line(', '.join(exchange.attachments)))}"
    facts += "." if exchange.sources else ". No sources."
    if exchange.grounding_status not in (None, "grounded"):
        facts += f" Status: `{exchange.grounding_status}`."
    text = exchange.cited_text.rstrip()
    if exchange.grounding_status is None:  # kept by 0.1.0, which let images and HTML through
        text = as_text(Outline(text), [])[0].text
    text = markdown.with_closed_fence(text)
    return f"## {exchange.id}. {question}\n\n{facts}\n\n{markdown.warning_lines(exchange.warnings)}{text}"
