"""`history`: list, search, show and delete past conversations."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer

from ask_google.citations.links import as_text
from ask_google.cli.console import command, counted, current_scrubber, note, one_line, show, show_json
from ask_google.cli.formats import Format
from ask_google.cli.options import AsJson, Plain, examples
from ask_google.cli.parsing import Command, CommandGroup
from ask_google.markdown.outline import Outline, with_closed_fence
from ask_google.render import markdown
from ask_google.render.objects import utc_time
from ask_google.safety.scrubbing import escape_markdown
from ask_google.store.history import Exchange, History, HistoryEntry


class _HistoryGroup(CommandGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        """Options before a subcommand are that subcommand's, which may refuse them. A bare id is `show ID`."""
        with suppress(typer.TyperException):  # reported below
            _, rest, _ = self.make_parser(ctx).parse_args(list(args))
            if rest and not ctx.resilient_parsing:
                args = [*(["show"] if rest[0].isdecimal() else []), *rest, *args[: -len(rest)]]
        return super().parse_args(ctx, args)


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
        entries = history.containing(search, limit) if search else history.recent(limit)
        if as_json:
            show_json([_entry_object(entry) for entry in entries])
        elif entries:
            show("\n".join(map(_entry_line, entries)))
        else:
            note("No question or answer has those words." if search else "The history is empty.")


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
    as_json: AsJson = False,
    plain: Plain = False,
) -> None:
    """Show a conversation, up to the answer with this id."""
    with command(as_json=as_json) as config, History(config.require()) as history:
        exchanges = history.conversation(last_id)
        if (format := Format.choose(as_json=as_json, plain=plain)) is Format.JSON:
            show_json([_exchange_object(each) for each in exchanges])
            return
        for each in exchanges:
            _show_exchange(each, format)
            show("")


@app.command("delete", cls=Command, epilog=examples("ask-google history delete 12"))
def delete(exchange_id: Annotated[int, typer.Argument(metavar="ID", help="As `history` lists it.")]) -> None:
    """Delete one question, with its context and answer. Its follow-ups stay."""
    with command() as config, History(config.require()) as history:
        follow_ups = ", ".join(map(str, history.delete(exchange_id)))
        note(f"Deleted answer {exchange_id}." + (follow_ups and f" What followed it is still there: {follow_ups}."))


@app.command("clear", cls=Command, epilog=examples("ask-google history clear"))
def clear() -> None:
    """Delete every conversation. Spending records stay."""
    with command() as config, History(config.require()) as history:
        count = history.clear()
        note(f"Deleted {counted(count, 'answer')}." if count else "The history is empty.")


def _show_exchange(exchange: Exchange, format: Format) -> None:
    if format is Format.MARKDOWN:
        show(f"{_exchange_markdown(exchange)}\n\n{markdown.source_list(exchange.sources)}".rstrip())
        return
    from ask_google.render.terminal.answers import make_console, print_cited, shows_hyperlinks  # loads Rich

    print_cited(
        make_console(),
        exchange.cited_text,
        exchange.sources,
        current_scrubber(),
        hyperlinks=shows_hyperlinks(),
        open_command=f"ask-google open N --from {exchange.id}",
        uncited_text=exchange.text,
        heading=f"{_title(exchange)}\n{_facts(exchange, escape=str)}",
        warnings=exchange.warnings,
    )


def _entry_line(entry: HistoryEntry) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.asked_at))
    follows = f"(after {entry.follows}) " if entry.follows else ""
    return f"{entry.id:>4}  {when}  {follows}{one_line(entry.question, 100)}"


def _entry_object(entry: HistoryEntry) -> dict[str, Any]:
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


def _title(exchange: Exchange) -> str:
    return f"{exchange.id}. {one_line(exchange.question, len(exchange.question) + 1)}"


def _facts(exchange: Exchange, escape: Callable[[str], str]) -> str:
    facts = time.strftime("Asked %Y-%m-%d", time.localtime(exchange.asked_at))
    if exchange.attachments:
        facts += f", with {escape(one_line(', '.join(exchange.attachments)))}"
    facts += "." if exchange.sources else ". No sources."
    if exchange.grounding_status not in (None, "grounded"):
        facts += f" Status: `{exchange.grounding_status}`."
    return facts


def _exchange_markdown(exchange: Exchange) -> str:
    text = exchange.cited_text.rstrip()
    if exchange.grounding_status is None:  # kept by 0.1.0, which let images and HTML through
        text = as_text(Outline(text), [])[0].text
    heading = f"## {escape_markdown(_title(exchange))}\n\n{_facts(exchange, escape_markdown)}"
    return f"{heading}\n\n{markdown.warning_lines(exchange.warnings)}{with_closed_fence(text)}"
