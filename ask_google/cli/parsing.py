"""The classes of our commands, which differ from Typer's in their errors, their help and their care for a question.

Typer does not export the Click that it bundles, so its contexts and formatters are typed as Any. Two of its
internals are used here, `make_parser` and `display_type_rich`, which is why pyproject.toml caps its minor version.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from ask_google.cli.unquoted_words import refuse_misread_words
from ask_google.errors import InputError

# The key in `ctx.meta` that says whether --json was typed. An error needs that before the options have been parsed.
_WANTS_JSON = "ask_google.wants_json"


class RawArguments(NamedTuple):
    """A parsed command line: each parameter's unconverted value by name, and the arguments that none took."""

    values: dict[str, Any]
    rest: list[str]


def peek(command: TyperCommand | TyperGroup, ctx: Any, args: Sequence[str]) -> RawArguments:
    """Parse the arguments without running any callback, so that `df -h` in a question does not print our help."""
    values, rest, _ = command.make_parser(ctx).parse_args(list(args))
    return RawArguments(values, rest)


class Command(TyperCommand):
    """A command. If it takes a question or a query, its parameter for that is named `words`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta.setdefault(_WANTS_JSON, "--json" in args)
        with _usage_errors_as_ours(ctx):
            # Parsing is resilient while the shell completes a line, which is unfinished then.
            if not ctx.resilient_parsing:
                args = self.protect_dashed_question(ctx, args)
                refuse_misread_words(args, peek(self, ctx, args).values)
            return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_python_types(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def protect_dashed_question(self, ctx: Any, args: list[str]) -> list[str]:
        """Put a space before a question such as "-bash: pnpm: command not found", so that it parses as a word."""
        padded = [f" {argument}" if _may_be_dashed_question(argument) else argument for argument in args]
        if padded == args:
            return args
        # Beside a question, `-s"be brief"` is an option with its value attached.
        with suppress(typer.TyperException):
            if peek(self, ctx, args).values.get("words"):
                return args
        # The value of an option, as in `-s "- use bullets"`, has to stay as it was typed.
        words = peek(self, ctx, padded).values.get("words") or ()
        protected = list(args)
        for index, argument in enumerate(padded):
            if argument in words:
                protected[index] = argument
        return protected


class CommandGroup(TyperGroup):
    """A command that has subcommands."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta.setdefault(_WANTS_JSON, "--json" in args)
        # With no arguments, Typer raises its help as an error, which must pass.
        if not args:
            return super().parse_args(ctx, args)
        with _usage_errors_as_ours(ctx):
            if not ctx.resilient_parsing:
                args = self.expand_shortcut(ctx, args)
            return super().parse_args(ctx, args)

    def expand_shortcut(self, ctx: Any, args: list[str]) -> list[str]:
        """Return the full form of the arguments. A group that accepts shortcuts overrides this."""
        return args

    def invoke(self, ctx: Any) -> Any:
        with _usage_errors_as_ours(ctx):
            return super().invoke(ctx)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_python_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


def _may_be_dashed_question(argument: str) -> bool:
    """Return whether the argument starts like an option but has a space before any `=`, as no option's name has."""
    first_part = argument.partition("=")[0]
    return argument.startswith("-") and len(first_part.split()) > 1


def _hide_python_types(parameters: Iterable[Any]) -> None:
    """Keep Typer from showing `<bool>` after a flag and `<list[str]>` after words. Other options have a metavar."""
    for parameter in parameters:
        if isinstance(parameter, TyperArgument):
            # An argument's metavar replaces its name, and Typer has no public way to hide its type.
            parameter.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
        elif parameter.is_flag:
            parameter.metavar = ""


@contextmanager
def _usage_errors_as_ours(ctx: Any) -> Iterator[None]:
    """Report a mistyped command line like any other bad input."""
    try:
        yield
    except (typer.TyperException, InputError) as error:
        from ask_google.cli.console import command  # This loads the settings, which `--help` does not need.

        with command(as_json=ctx.meta.get(_WANTS_JSON, False)):
            if isinstance(error, InputError):
                raise
            # A subcommand's error has a context of its own.
            failed_ctx = getattr(error, "ctx", None) or ctx
            raise InputError(error.format_message(), _usage_hint(error, failed_ctx)) from error


def _usage_hint(error: Exception, ctx: Any) -> str:
    help_command = f"`{ctx.command_path} --help`"
    is_about_an_option = hasattr(error, "option_name")
    takes_words = any(parameter.name == "words" for parameter in ctx.command.params)
    is_before_any_command = ctx.parent is None and isinstance(ctx.command, TyperGroup)
    if is_about_an_option and takes_words:
        return f"If it is one of your words, put the question in quotes. Otherwise see {help_command}."
    if is_about_an_option and is_before_any_command:
        return f"Put an option after its command, or before a question in quotes. See {help_command}."
    return f"See {help_command}."
