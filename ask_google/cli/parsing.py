"""Where our command lines behave differently from Typer's defaults."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import PurePath
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from ask_google.cli.console import command
from ask_google.errors import InputError


@contextmanager
def _usage_errors_as_ours(ctx: Any) -> Iterator[None]:
    """Report a mistyped command line like any other bad input."""
    try:
        yield
    except (typer.TyperException, InputError) as error:
        with command(as_json=ctx.meta.get("json", False)):
            if isinstance(error, InputError):
                raise
            raise InputError(error.format_message(), _hint(error, getattr(error, "ctx", None) or ctx)) from error


def _hint(error: Exception, ctx: Any) -> str:
    see_help = f"`{ctx.command_path} --help`"
    if hasattr(error, "option_name") and any(each.name == "words" for each in ctx.command.params):
        return f"If it is one of your words, put them all in quotes. Otherwise see {see_help}."
    return f"See {see_help}."


class _Shared:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta.setdefault("json", "--json" in args)
        # With no arguments, Typer raises its help as an error.
        with _usage_errors_as_ours(ctx) if args else nullcontext():
            return super().parse_args(ctx, args)  # type: ignore[misc]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Typer would show Python's types: `<bool>` after a flag, and `<list[str]>` after words."""
        for parameter in self.get_params(ctx):  # type: ignore[attr-defined]
            if isinstance(parameter, TyperArgument) or parameter.is_flag:
                parameter.display_type_rich = lambda ctx: None
            elif parameter.metavar is None:
                parameter.metavar = "TEXT" if parameter.bare_type() == "str" else "N"
        super().format_help(ctx, formatter)  # type: ignore[misc]


class Command(_Shared, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta.setdefault("json", "--json" in args)
        with _usage_errors_as_ours(ctx):
            if not ctx.resilient_parsing:
                # Parsing alone runs no callback, so `df -h` in a question does not yet print our help.
                values, _, _ = self.make_parser(ctx).parse_args(list(args))
                _refuse_expanded_pattern(args, values.get("files") or (), values.get("words") or ())
                _refuse_option_among_words(args, values.get("words") or ())
                _refuse_swallowed_word(args, values.get("words") or (), values.get("system"))
            rest: list[str] = super().parse_args(ctx, args)
        return rest


class CommandGroup(_Shared, TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with _usage_errors_as_ours(ctx):
            return super().invoke(ctx)


class AskingGroup(CommandGroup):
    """Takes a quoted question in place of a command. One unknown word may be a typo, which should cost nothing."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if len(args[0].split()) > 1:
            args = ["ask", *args]
        try:
            return super().resolve_command(ctx, args)
        except typer.TyperException as error:
            hint = f"To ask that, run `{ctx.command_path} ask {shlex.join(args)}`."
            raise InputError(error.format_message(), hint) from error


def _refuse_option_among_words(args: Sequence[str], words: Sequence[str]) -> None:
    """`ask what does grep -v do` would quietly ask what grep does."""
    typed, words = [each for each in args if each != "--"], [each for each in words if each != "--"]
    if words and not any(typed[at : at + len(words)] == words for at, each in enumerate(typed) if each == words[0]):
        raise InputError("An option stands between the words.", "If it is one of them, put them in quotes.")


def _refuse_swallowed_word(args: Sequence[str], words: Sequence[str], system: str | None) -> None:
    """`ask how does ln -s work` would ask "how does ln", with the instruction "work"."""
    after_last_word = (args[at + 1] for at in range(len(args) - 1) if len(words) > 1 and args[at] == words[-1])
    if system and " " not in system and any(each.startswith("-s") for each in after_last_word):
        hint = "If -s is one of your words, put them all in quotes. Otherwise write --system."
        raise InputError(f"-s would take {system!r} as an instruction.", hint)


def _refuse_expanded_pattern(args: Sequence[str], files: Sequence[str], words: Sequence[str]) -> None:
    """The shell turns `-f *.py why` into `-f a.py b.py why`, which would ask "b.py why" about one file."""
    for at in range(1, len(args) - 1):
        file, *after = args[at : at + 3]
        if args[at - 1].startswith("-") and file in files and after[0] in words and _are_listed_with(file, after):
            raise InputError(
                f"--file takes one path, so {after[0]} would become part of the question.",
                "Put a pattern in quotes, as in -f 'src/*.py'. If it is one of your words, quote them all.",
            )


def _are_listed_with(file: str, words: Sequence[str]) -> bool:
    """Whether the next words look like more matches of one pattern, rather than a question that opens with a file."""
    first, second = PurePath(file), PurePath(words[0])
    shares_folder = first.parent == second.parent != PurePath()
    is_alike = first.suffix == second.suffix or first.stem == second.stem or shares_folder
    return os.path.lexists(words[0]) and (is_alike or all(map(os.path.lexists, words)))
