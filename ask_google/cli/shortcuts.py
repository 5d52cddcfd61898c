"""What people type in place of a command: a quoted question, perhaps after options, or `help`."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import typer

from ask_google.cli.parsing import CommandGroup
from ask_google.errors import InputError


class AskingGroup(CommandGroup):
    """One unknown word may be a typo, which should cost nothing, so that is a question only after -c."""

    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        if args and not ctx.resilient_parsing:
            if args[0] == "help" and (len(args) == 1 or args[1] in self.list_commands(ctx)):
                args = [*args[1:], "--help"]
            elif self._is_for_ask(ctx, args):
                args = ["ask", *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except typer.TyperException as error:
            hint = f"`{ctx.command_path} --help` lists the commands."
            if len(words := [each for each in args if not each.startswith("-")]) > 1:
                # Every shell leaves these characters alone between double quotes.
                text = " ".join(args)
                question = text if words == args and re.fullmatch(r"[\w ,.:?'+-]+", text) else "your question"
                hint += f' To ask that, put it in quotes: {ctx.command_path} "{question}"'
            raise InputError(error.format_message(), hint) from error

    def _is_for_ask(self, ctx: Any, args: list[str]) -> bool:
        if not args[0].startswith("-"):
            return _is_question(args[0])
        if not any(args[0] in each.opts for each in self.get_params(ctx)):
            with suppress(typer.TyperException):
                ask: Any = self.get_command(ctx, "ask")
                values = ask.peek(ctx, ask.protect_dashed_question(ctx, args))
                word = str(next(iter(values.get("words") or ()), ""))
                is_follow_up = values.get("resume") and word and word not in self.list_commands(ctx)
                return bool(is_follow_up) or _is_question(word)
        return False


def _is_question(word: str) -> bool:
    """Chinese and Japanese have no spaces, and no command is mistyped in them."""
    is_wide = any(unicodedata.east_asian_width(character) == "W" for character in word)
    return len(word.split()) > 1 or is_wide or bool(re.search(r"\w[?？؟]\Z", word))
