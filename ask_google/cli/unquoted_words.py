"""Refuses a command line on which a question without quotes would be misread, before anything is paid for."""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from ask_google.config.value_types import MODEL_NAMES, TIER_ALIASES
from ask_google.errors import InputError

_END_OF_OPTIONS = "--"


def refuse_misread_words(args: Sequence[str], values: Mapping[str, Any]) -> None:
    """Raise InputError if the question would lose or gain a word. `values` is what the parser makes of `args`."""
    words = values.get("words")
    if not words:
        return
    _refuse_expanded_pattern(args, words, files=values.get("files") or ())
    _refuse_option_among_words(args, words)
    _refuse_swallowed_word(args, words, values)


def _refuse_expanded_pattern(args: Sequence[str], words: Sequence[str], files: Sequence[str]) -> None:
    """Refuse `-f *.py why`. The shell makes it `-f a.py b.py why`, which would ask "b.py why" about one file."""
    for index in range(len(args) - 2):
        option, file, first_word = args[index : index + 3]
        is_word_after_file = option.startswith("-") and file in files and first_word in words
        next_two = args[index + 2 : index + 4]
        if is_word_after_file and _look_like_more_matches(file, next_two):
            raise InputError(
                f"--file takes one path, so {first_word} would become part of the question.",
                'Put a pattern in quotes, as in -f "src/*.py". If it is one of your words, quote them all.',
            )


def _look_like_more_matches(file: str, next_words: Sequence[str]) -> bool:
    """Return whether the words look like more matches of a pattern, and not like a question that opens with a file."""
    if not os.path.lexists(next_words[0]):
        return False
    if all(os.path.lexists(word) for word in next_words):
        return True
    first = PurePath(file)
    second = PurePath(next_words[0])
    share_a_subfolder = first.parent == second.parent and first.parent != PurePath()
    return share_a_subfolder or first.suffix == second.suffix or first.stem == second.stem


def _refuse_option_among_words(args: Sequence[str], words: Sequence[str]) -> None:
    """Refuse `ask what does grep -v do`, which would ask what grep does."""
    args = [argument for argument in args if argument != _END_OF_OPTIONS]
    words = [word for word in words if word != _END_OF_OPTIONS]
    if words and not _stand_together(words, args):
        raise InputError("An option stands between the words.", "If it is one of them, put them in quotes.")


def _stand_together(words: list[str], args: list[str]) -> bool:
    for start, argument in enumerate(args):
        if argument == words[0] and args[start : start + len(words)] == words:
            return True
    return False


def _refuse_swallowed_word(args: Sequence[str], words: Sequence[str], values: Mapping[str, Any]) -> None:
    """Refuse `ask how does ln -s work`, which would ask "how does ln" with the instruction "work"."""
    # A single argument is a question in quotes.
    if len(words) == 1:
        return
    for argument, next_argument in pairwise(args):
        if argument != words[-1]:
            continue
        flag = next_argument[:2]
        value = _value_that_looks_like_a_word(flag, values)
        if value:
            raise InputError(
                f"{flag} would take {value!r} as its value.",
                f"If {flag} is one of your words, put the question in quotes. Otherwise write the long option.",
            )


def _value_that_looks_like_a_word(flag: str, values: Mapping[str, Any]) -> str | None:
    """Return the value of this short option if it is more likely to be the question's last word."""
    if flag == "-s":
        instruction: str = values.get("system") or ""
        if " " not in instruction:
            return instruction
    if flag == "-m":
        model: str = values.get("model") or ""
        if model.isalpha() and model.lower() not in (*MODEL_NAMES, *TIER_ALIASES):
            return model
    if flag == "-f":
        files: Sequence[str] = values.get("files") or ()
        for file in files:
            if file.isalpha() and not os.path.lexists(file):
                return file
    return None
