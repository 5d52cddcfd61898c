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
    """A question or a search query, within its limit and without the user's own keys."""
    limit = MAX_CONTEXT_BYTES if allow_long else settings.max_question_length
    if not (text := tidy(text)):
        raise InputError("The question is empty.", "Give a question of at least one character.")
    if len(text) > limit:
        raise InputError(
            f"The question has {len(text)} characters, and the limit is {limit}.",
            "Pass long material as context, or raise ASK_GOOGLE_MAX_QUESTION_LENGTH.",
        )
    return settings.scrubber.secrets.sub(REDACTED, text)


class Intake:
    def __init__(self, settings: Settings, engine: Capabilities) -> None:
        self._settings = settings
        self._engine = engine

    def supports(self, option: str) -> bool:
        """Return whether the engine can honour the option with this Python keyword."""
        return option in self._engine.options

    def require_support(self, option: str) -> None:
        """Raise OptionError unless the engine can honour the option."""
        refuse_unsupported([option], self._engine)

    def question(self, text: str, options: AskOptions) -> Question:
        return self.add_text(self.read_options(options), text)

    def read_options(self, options: AskOptions) -> Question:
        """A question that has no text yet."""
        settings, supported = self._settings, self._engine.options
        model = "flash-lite" if options.get("without_search") else settings.model
        defaults = Question(
            model=model if "model" in supported else "auto",
            resolve_links=settings.resolve_links and "resolve_links" in supported,
            timeout_ms=settings.timeout_ms,
        )
        system = "\n".join(filter(None, [settings.instructions, options.get("system")]))
        return self.add_options(defaults, options | {"system": system})

    def add_options(self, question: Question, options: AskOptions) -> Question:
        if unknown := options.keys() - OPTIONS.keys():
            raise TypeError(f"ask() got an unexpected keyword argument {min(unknown)!r}")
        cleaner = Cleaner(self._settings.scrubber, mask=question.mask and options.get("mask") is not False)
        fields = {}
        for name, value in options.items():
            if value is not None and (parsed := OPTIONS[name].read(name, value, cleaner)) is not None:
                fields[OPTIONS[name].field] = parsed
        question = self._updated(question, cleaner, **fields)
        in_use = options_in_use(question) | ({"context": True} if question.has_context else {})
        refuse_unsupported((name for name in in_use if OPTIONS[name].needs_engine), self._engine)
        if both := set(question.sites) & set(question.excluded_sites):
            raise InputError(f"{min(both)} is both wanted and excluded.", "Name it only once.")
        return question

    def add_text(self, question: Question, text: str) -> Question:
        cleaner = Cleaner(self._settings.scrubber, mask=question.mask)
        text = cleaner.typed(question_text(text, self._settings, allow_long=question.allow_long))
        return self._updated(question, cleaner, text=text)

    def masked(self, question: Question) -> Question:
        """For whatever is kept on disk, which is masked even after --no-mask."""
        if question.mask:
            return question
        cleaner = Cleaner(self._settings.scrubber, mask=True)
        return self._updated(
            replace(question, mask=True),
            cleaner,
            text=cleaner.typed(question.text),
            instruction=cleaner.instruction(question.instruction),
            context=cleaner.without_secrets(question.context, "the context"),
            schema=cleaner.schema(question.schema),
        )

    def _updated(self, question: Question, cleaner: Cleaner, **fields: Any) -> Question:
        places = tuple(dict.fromkeys([*question.masked_places, *cleaner.places]))
        question = replace(question, **fields, masked=question.masked + cleaner.masked, masked_places=places)
        # The addresses in a pasted log are not requests to read them.
        typed = (part for part in question.topic_parts if len(part) <= self._settings.max_question_length)
        return replace(question, reads_urls=True) if any(map(URL.search, typed)) else question
