"""Where our command lines behave differently from Typer's defaults."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from ask_google.config.value_types import MODEL_NAMES, TIER_ALIASES
from ask_google.errors import InputError


@contextmanager
def usage_errors_as_ours(ctx: Any) -> Iterator[None]:
    """Report a mistyped command line like any other bad input."""
    try:
        yield
    except (typer.TyperException, InputError) as error:
        from ask_google.cli.console import command  # This loads the settings, which `--help` does not need.

        with command(as_json=ctx.meta.get("json", False)):
            if isinstance(error, InputError):
                raise
            raise InputError(error.format_message(), _hint(error, getattr(error, "ctx", None) or ctx)) from error


def _hint(error: Exception, ctx: Any) -> str:
    see_help = f"`{ctx.command_path} --help`"
    if hasattr(error, "option_name") and any(each.name == "words" for each in ctx.command.params):
        return f"If it is one of your words, put the question in quotes. Otherwise see {see_help}."
    if hasattr(error, "option_name") and ctx.parent is None and hasattr(ctx.command, "commands"):
        return f"Put an option after its command, or before a question in quotes. See {see_help}."
    return f"See {see_help}."


class _Shared:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta.setdefault("json", "--json" in args)
        # With no arguments, Typer raises its help as an error.
        with usage_errors_as_ours(ctx) if args else nullcontext():
            return super().parse_args(ctx, args)  # type: ignore[misc]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Typer would show Python's types: `<bool>` after a flag, and `<list[str]>` after words."""
        for parameter in self.get_params(ctx):  # type: ignore[attr-defined]
            if isinstance(parameter, TyperArgument):
                # An argument's metavar replaces its name, and Typer has no public way to hide its type.
                parameter.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
            elif parameter.metavar is None:
                parameter.metavar = "" if parameter.is_flag else "TEXT"
        super().format_help(ctx, formatter)  # type: ignore[misc]


def _may_be_dashed_question(argument: str) -> bool:
    """Return whether the argument starts like an option but has a space before any `=`, as no option's name has."""
    first_part = argument.partition("=")[0]
    return argument.startswith("-") and len(first_part.split()) > 1


class Command(_Shared, TyperCommand):
    def peek(self, ctx: Any, args: Sequence[str]) -> dict[str, Any]:
        """Return the raw value of each parameter. No callback runs, so `df -h` in a question prints no help."""
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        return values

    def protect_dashed_question(self, ctx: Any, args: list[str]) -> list[str]:
        """Put a space before a question such as "-bash: pnpm: command not found", so that it parses as a word."""
        padded = [f" {argument}" if _may_be_dashed_question(argument) else argument for argument in args]
        if padded == args:
            return args
        # Beside a question, `-s"be brief"` is an option with its value attached.
        with suppress(typer.TyperException):
            if self.peek(ctx, args).get("words"):
                return args
        # The value of an option, as in `-s "- use bullets"`, has to stay as it was typed.
        words = self.peek(ctx, padded).get("words") or ()
        return [new if new in words else typed for typed, new in zip(args, padded, strict=True)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta.setdefault("json", "--json" in args)
        with usage_errors_as_ours(ctx):
            if not ctx.resilient_parsing:
                args = self.protect_dashed_question(ctx, args)
                values = self.peek(ctx, args)
                _refuse_expanded_pattern(args, values.get("files") or (), values.get("words") or ())
                _refuse_option_among_words(args, values.get("words") or ())
                _refuse_swallowed_word(args, values)
            rest: list[str] = super().parse_args(ctx, args)
        return rest


class CommandGroup(_Shared, TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with usage_errors_as_ours(ctx):
            return super().invoke(ctx)


def _refuse_option_among_words(args: Sequence[str], words: Sequence[str]) -> None:
    """`ask what does grep -v do` would quietly ask what grep does."""
    typed, words = [each for each in args if each != "--"], [each for each in words if each != "--"]
    if words and not any(typed[at : at + len(words)] == words for at, each in enumerate(typed) if each == words[0]):
        raise InputError("An option stands between the words.", "If it is one of them, put them in quotes.")


def _refuse_swallowed_word(args: Sequence[str], values: dict[str, Any]) -> None:
    """`ask how does ln -s work` would ask "how does ln", with the instruction "work"."""
    words, system, model = values.get("words") or [], values.get("system"), values.get("model")
    # By short option: its value, if that looks like the question's last word.
    suspects = {
        "-s": system if system and " " not in system else None,
        "-m": model if model and model.isalpha() and model.lower() not in (*MODEL_NAMES, *TIER_ALIASES) else None,
        "-f": next((each for each in values.get("files") or () if each.isalpha() and not os.path.lexists(each)), None),
    }
    for word, after in pairwise(args if len(words) > 1 else ()):
        if word == words[-1] and (value := suspects.get(flag := after[:2])):
            hint = f"If {flag} is one of your words, put the question in quotes. Otherwise write the long option."
            raise InputError(f"{flag} would take {value!r} as its value.", hint)


def _refuse_expanded_pattern(args: Sequence[str], files: Sequence[str], words: Sequence[str]) -> None:
    """The shell turns `-f *.py why` into `-f a.py b.py why`, which would ask "b.py why" about one file."""
    for at in range(1, len(args) - 1):
        file, *after = args[at : at + 3]
        if args[at - 1].startswith("-") and file in files and after[0] in words and _are_listed_with(file, after):
            raise InputError(
                f"--file takes one path, so {after[0]} would become part of the question.",
                'Put a pattern in quotes, as in -f "src/*.py". If it is one of your words, quote them all.',
            )


def _are_listed_with(file: str, words: Sequence[str]) -> bool:
    """Whether the next words look like more matches of one pattern, rather than a question that opens with a file."""
    first, second = PurePath(file), PurePath(words[0])
    shares_folder = first.parent == second.parent != PurePath()
    is_alike = first.suffix == second.suffix or first.stem == second.stem or shares_folder
    return os.path.lexists(words[0]) and (is_alike or all(map(os.path.lexists, words)))
