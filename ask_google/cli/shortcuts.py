"""What people type in place of a command: a quoted question, perhaps after options, or `help`."""

import re
import unicodedata
from typing import Any, cast

import typer

from ask_google.cli.parsing import Command, CommandGroup, peek
from ask_google.errors import InputError

# Matches a word's last letter and a final question mark, whether that is Latin, full-width or Arabic.
_QUESTION_ENDING = re.compile(r"\w[?？؟]\Z")
# Matches text that every shell leaves alone between double quotes.
_SAFE_IN_QUOTES = re.compile(r"[\w ,.:?'+-]+")


class AskingGroup(CommandGroup):
    """A group that hands a question to `ask` when no command is given.

    One unknown word may be a typo, which should cost nothing, so it counts as a question only after -c.
    """

    def expand_shortcut(self, ctx: Any, args: list[str]) -> list[str]:
        if self._asks_for_help(ctx, args):
            return [*args[1:], "--help"]
        if self._is_for_ask(ctx, args):
            return ["ask", *args]
        return args

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except typer.TyperException as error:
            raise InputError(error.format_message(), _unknown_command_hint(ctx.command_path, args)) from error

    def _asks_for_help(self, ctx: Any, args: list[str]) -> bool:
        """Return whether the arguments are `help`, alone or before the name of a command."""
        if args[0] != "help":
            return False
        return len(args) == 1 or args[1] in self.list_commands(ctx)

    def _is_for_ask(self, ctx: Any, args: list[str]) -> bool:
        """Return whether the arguments are a question. Raise InputError if they may be a mistyped command."""
        if not args[0].startswith("-"):
            return _is_question(args[0])
        is_top_level_option = any(args[0] in parameter.opts for parameter in self.get_params(ctx))
        if is_top_level_option:
            return False

        # Only the parser of `ask` knows which of its options take a value, and so where the words begin.
        ask = cast(Command, self.get_command(ctx, "ask"))
        try:
            values = peek(ask, ctx, ask.protect_dashed_question(ctx, args)).values
        except typer.TyperException:
            return False
        words = values.get("words")
        if not words or words[0] in ("", "help", *self.list_commands(ctx)):
            return False
        if values.get("continue_last") or any(_is_question(word) for word in words):
            return True
        raise InputError(
            f"{words[0]!r} is neither a command nor a question in quotes.",
            f"To ask it, put `ask` before the options. `{ctx.command_path} --help` lists the commands.",
        )


def _is_question(argument: str) -> bool:
    """Return whether the argument cannot be a mistyped command."""
    if len(argument.split()) > 1:
        return True
    if _QUESTION_ENDING.search(argument):
        return True
    # Chinese and Japanese have no spaces, and nobody mistypes a command in their wide characters.
    return any(unicodedata.east_asian_width(character) == "W" for character in argument)


def _unknown_command_hint(program: str, args: list[str]) -> str:
    hint = f"`{program} --help` lists the commands."
    words = [argument for argument in args if not argument.startswith("-")]
    if len(words) <= 1:
        return hint
    question = " ".join(args)
    has_options = words != args
    if has_options or not _SAFE_IN_QUOTES.fullmatch(question):
        question = "your question"
    return f'{hint} To ask that, put it in quotes: {program} "{question}"'
