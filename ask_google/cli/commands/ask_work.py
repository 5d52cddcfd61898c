"""What `ask` does with its parsed options. It loads only when `ask` runs."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ask_google.answering.intake import ANY_QUESTION, AskOptions
from ask_google.answering.values import checked
from ask_google.cli.commands.ask_one import OutputOptions, ask_one
from ask_google.cli.decoding import Decoder
from ask_google.cli.follow_ups import continued
from ask_google.cli.inputs import Inputs, read_question, with_context
from ask_google.cli.stdin import STDIN_NAMES
from ask_google.client import Client
from ask_google.config.loader import Config
from ask_google.config.paths import expand_home
from ask_google.config.value_types import ENGINE
from ask_google.errors import InputError

_LOOKS_LIKE_A_PATH = re.compile(r"(?=.*[./])[^\s,:{]{1,200}")  # so that a missing file is reported as one


@dataclass(frozen=True, kw_only=True)
class AskCommand:
    options: AskOptions  # those that go to the client as they are
    words: Sequence[str]
    engine: str | None
    schema: str | None
    files: Sequence[str]
    no_stdin: bool
    encoding: str | None
    dry_run: bool
    as_json: bool
    plain: bool
    quiet: bool
    resume: bool
    from_id: int | None
    no_history: bool
    batch: str | None
    output: str | None
    jobs: int

    @property
    def follows_up(self) -> bool:
        return self.resume or self.from_id is not None


def run_ask(config: Config, asked: AskCommand) -> int:
    _refuse_clashes(asked)
    engine = checked("engine", asked.engine, ENGINE)
    client = Client(config.require(engine=engine, history=False if asked.no_history else None))
    options = asked.options if asked.schema is None else _with_schema(client, asked.options, asked.schema)
    value_only = (asked.quiet or asked.schema is not None) and not asked.as_json
    shown = OutputOptions(as_json=asked.as_json, plain=asked.plain, dry_run=asked.dry_run, value_only=value_only)
    if asked.batch:
        return _ask_rows(client, asked, asked.batch, options, shown)
    return _ask_once(client, asked, options, shown)


def _with_schema(client: Client, options: AskOptions, value: str) -> AskOptions:
    path = expand_home(value)
    is_file = os.path.lexists(path) and not path.is_dir()
    if not (is_file or _LOOKS_LIKE_A_PATH.fullmatch(value)):
        return options | {"schema": value}
    if path.is_fifo():  # as `<(command)` gives, which can be read only once
        return options | AskOptions(schema=client.check(ANY_QUESTION, schema=path).schema)
    return options | {"schema": path}


def _refuse_clashes(asked: AskCommand) -> None:
    if asked.batch and asked.follows_up:
        raise InputError("--batch takes no --continue or --from.", "Each row is a conversation of its own.")
    if asked.batch and asked.quiet:
        raise InputError("--quiet does not go with --batch.", "For the texts alone, pipe the batch to `jq -r .text`.")
    if asked.batch in STDIN_NAMES and any(each in STDIN_NAMES for each in asked.files):
        raise InputError("stdin cannot be both the batch and its context.", "Put one of them in a file.")
    if asked.as_json and asked.quiet:
        raise InputError("--quiet does not go with --json.", "Give one of them; the JSON has the text as `text`.")
    if asked.output and not asked.batch:
        raise InputError("--output is only for --batch.", "To save one answer, redirect it with >.")


def _ask_once(client: Client, asked: AskCommand, options: AskOptions, shown: OutputOptions) -> int:
    given = Inputs(words=asked.words, files=asked.files, no_stdin=asked.no_stdin, decoder=Decoder(asked.encoding))
    text = read_question(client, given, options)
    options = with_context(client, text, given, options, preloads=not asked.dry_run)
    follows = None
    if asked.follows_up:
        options, follows = continued(client.settings, options, asked.from_id)
    return ask_one(client, text, options, shown, follows=follows)


def _ask_rows(client: Client, asked: AskCommand, source: str, options: AskOptions, shown: OutputOptions) -> int:
    from ask_google.cli.commands.ask_batch import BatchOptions, ask_batch  # one question need not load the readers

    # A spreadsheet's code page says nothing about the files beside it.
    decoder = Decoder(remedy="With --batch, --encoding is only for the batch file, so save this one as UTF-8.")
    no_stdin = asked.no_stdin or source in STDIN_NAMES
    given = Inputs(words=asked.words, files=asked.files, no_stdin=no_stdin, decoder=decoder)
    options = with_context(client, None, given, options, preloads=not asked.dry_run)
    batch = BatchOptions(source, asked.output, asked.jobs, asked.encoding, " ".join(asked.words) or None)
    return ask_batch(client, options, batch, shown)
