"""The one place where a question is validated, and its text cleaned, before it leaves the machine.

Each part is checked once. A command reads its options first, so that it can refuse them before it waits for stdin, and
a batch adds each row's text to options that it has read once.
"""

from dataclasses import replace
from typing import Any

from ask_google.answering.cleaning import Cleaner
from ask_google.answering.options import OPTIONS, AskOptions, options_in_use
from ask_google.answering.values import refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Capabilities
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Question
from ask_google.safety.scrubbing import REDACTED, URL, tidy


def question_text(text: str, settings: Settings, *, allow_long: bool = False) -> str:
    """Return a question or a search query without the user's own keys. Raise if it is empty or too long."""
    limit = MAX_CONTEXT_BYTES if allow_long else settings.max_question_length
    text = tidy(text)
    if not text:
        raise InputError("The question is empty.", "Give a question of at least one character.")
    if len(text) > limit:
        raise InputError(
            f"The question has {len(text)} characters, and the limit is {limit}.",
            "Pass long material as context, or raise ASK_GOOGLE_MAX_QUESTION_LENGTH.",
        )
    return settings.scrubber.secrets.sub(REDACTED, text)


class Intake:
    """Builds a `Question` from a caller's text and options, and refuses what the engine cannot honour."""

    def __init__(self, settings: Settings, engine: Capabilities) -> None:
        self._settings = settings
        self._capabilities = engine

    def supports(self, option: str) -> bool:
        """Return whether the engine can honour the option with this Python keyword."""
        return option in self._capabilities.options

    def require_support(self, option: str) -> None:
        """Raise OptionError unless the engine can honour the option."""
        refuse_unsupported([option], self._capabilities)

    def question(self, text: str, options: AskOptions) -> Question:
        """Check a text and its options in one step."""
        return self.add_text(self.read_options(options), text)

    def read_options(self, options: AskOptions) -> Question:
        """Return a question that has these options over the user's defaults, but no text yet."""
        settings = self._settings
        if not self.supports("model"):
            model = "auto"
        elif options.get("without_search"):
            model = "flash-lite"  # Rewording needs no larger model.
        else:
            model = settings.model
        defaults = Question(
            model=model,
            resolve_links=settings.resolve_links and self.supports("resolve_links"),
            timeout_ms=settings.timeout_ms,
        )
        instructions = [text for text in (settings.instructions, options.get("system")) if text]
        return self.add_options(defaults, options | {"system": "\n".join(instructions)})

    def add_options(self, question: Question, options: AskOptions) -> Question:
        """Return the question with more options, each of them checked and cleaned."""
        unknown = options.keys() - OPTIONS.keys()
        if unknown:
            raise TypeError(f"ask() got an unexpected keyword argument {min(unknown)!r}")

        mask = question.mask and options.get("mask") is not False
        cleaner = Cleaner(self._settings.scrubber, mask=mask)
        fields = {}
        for name, value in options.items():
            if value is None:
                continue
            option = OPTIONS[name]
            parsed = option.read(name, value, cleaner)
            if parsed is not None:
                fields[option.field] = parsed
        question = self._with_fields(question, cleaner, **fields)

        self._refuse_unsupported_options(question)
        contradictory_sites = set(question.sites) & set(question.excluded_sites)
        if contradictory_sites:
            raise InputError(f"{min(contradictory_sites)} is both wanted and excluded.", "Name it only once.")
        return question

    def add_text(self, question: Question, text: str) -> Question:
        """Return the question with its text, checked and cleaned."""
        text = question_text(text, self._settings, allow_long=question.allow_long)
        cleaner = Cleaner(self._settings.scrubber, mask=question.mask)
        return self._with_fields(question, cleaner, text=cleaner.typed(text))

    def masked(self, question: Question) -> Question:
        """Return the question as it may be kept on disk, where secrets are masked even after --no-mask."""
        if question.mask:
            return question
        cleaner = Cleaner(self._settings.scrubber, mask=True)
        return self._with_fields(
            question,
            cleaner,
            mask=True,
            text=cleaner.typed(question.text),
            instruction=cleaner.instruction(question.instruction),
            context=cleaner.without_secrets(question.context, "the context"),
            schema=cleaner.schema(question.schema),
        )

    def _refuse_unsupported_options(self, question: Question) -> None:
        names = [name for name in options_in_use(question) if OPTIONS[name].needs_engine]
        # An earlier turn's context is sent too.
        if question.has_context and "context" not in names:
            names.append("context")
        refuse_unsupported(names, self._capabilities)

    def _with_fields(self, question: Question, cleaner: Cleaner, **fields: Any) -> Question:
        """Set fields that the cleaner has cleaned, and bring up to date the fields that follow from them."""
        places = tuple(dict.fromkeys([*question.masked_places, *cleaner.masked_places]))
        question = replace(question, **fields, masked=question.masked + cleaner.masked_count, masked_places=places)
        for text in question.topic_parts:
            # The addresses in a pasted log are not requests to read them.
            is_typed = len(text) <= self._settings.max_question_length
            if is_typed and URL.search(text):
                return replace(question, reads_urls=True)
        return question
