"""Where our command lines behave differently from Typer's defaults."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from ask_google.cli.console import command
from ask_google.errors import InputError


@contextmanager
def _usage_errors_as_ours(ctx: Any) -> Iterator[None]:
    """Report a mistyped command line like any other bad input."""
    try:
        yield
    except typer.TyperException as error:
        with command(as_json=ctx.meta.get("json", False)):
            path = getattr(error, "ctx", None) or ctx
            raise InputError(error.format_message(), f"See `{path.command_path} --help`.") from error


class _Shared:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta.setdefault("json", "--json" in args)
        # With no arguments, Typer raises its help as an error.
        with _usage_errors_as_ours(ctx) if args else nullcontext():
            return super().parse_args(ctx, args)  # type: ignore[misc]

    def get_params(self, ctx: Any) -> Any:
        """Typer's help shows `<bool>` after a flag, as if it took a value."""
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class Command(_Shared, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse `ask what does grep -v do`, which would quietly ask what grep does."""
        typed = [each for each in args if each != "--"]
        rest: list[str] = super().parse_args(ctx, args)
        words = [each for each in ctx.params.get("words") or () if each != "--"]
        starts = (at for at, each in enumerate(typed) if each == words[0])
        if words and not ctx.resilient_parsing and not any(typed[at : at + len(words)] == words for at in starts):
            raise typer.BadParameter("an option stands between the words; put them in quotes.", ctx)
        return rest


class CommandGroup(_Shared, TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with _usage_errors_as_ours(ctx):
            return super().invoke(ctx)
