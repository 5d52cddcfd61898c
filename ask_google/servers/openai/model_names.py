"""The names that a request may give as its model."""

from ask_google.answering.values import checked
from ask_google.config.value_types import MODEL_NAME, MODEL_NAMES, TIERS
from ask_google.models import CitedAnswer
from ask_google.pipeline import Pipeline

NO_SEARCH = "no-search"
_MAX_NAMES = 100


class ModelNames:
    """Only our own models can be named: whoever holds the token does not get to pick a costlier one."""

    def __init__(self, pipeline: Pipeline) -> None:
        intake, settings = pipeline.intake, pipeline.settings
        self.listed = [
            *(MODEL_NAMES if intake.supports("model") else ["auto"]),
            *([NO_SEARCH] * intake.supports("without_search")),
        ]
        self._kind = MODEL_NAME._replace(allowed=" or ".join(self.listed))
        self._meanings = {name: name for name in self.listed}
        if intake.supports("model"):
            self._meanings |= {settings.model_id(name): name for name in (settings.model, *TIERS)}

    def __contains__(self, name: str) -> bool:
        return name in self._meanings

    def meaning(self, name: str | None) -> str | None:
        return self._meanings.get(name or "") or checked("model", name, self._kind)

    def for_reply(self, answer: CitedAnswer, meant: str | None) -> str:
        """A client may send this back as its next model, so it has to mean the same then."""
        if meant == NO_SEARCH:
            return NO_SEARCH
        details = answer.diagnostics
        if len(self._meanings) < _MAX_NAMES:
            self._meanings.setdefault(details.served_model, self._meanings.get(details.model, "auto"))
        return details.served_model
