"""The names that a request may give as its model."""

from ask_google.answering.values import checked
from ask_google.config.value_types import MODEL_NAME, MODEL_NAMES, TIERS
from ask_google.models import CitedAnswer
from ask_google.pipeline import Pipeline

NO_SEARCH = "no-search"


class ModelNames:
    """Maps the name in a request to one of the configured models, so that no client can pick a costlier one."""

    def __init__(self, pipeline: Pipeline) -> None:
        settings = pipeline.settings
        can_choose_model = pipeline.intake.supports("model")

        self.listed: list[str] = list(MODEL_NAMES) if can_choose_model else ["auto"]
        if pipeline.intake.supports("without_search"):
            self.listed.append(NO_SEARCH)
        self._value_type = MODEL_NAME._replace(allowed=" or ".join(self.listed))

        self._models_by_name = {name: name for name in self.listed}
        if can_choose_model:
            for model in (settings.model, *TIERS):
                self._models_by_name[settings.model_id(model)] = model

    def __contains__(self, name: str) -> bool:
        return name in self._models_by_name

    def resolve(self, name: str | None) -> str | None:
        """Return the model that a request's name stands for, or None for the default. Refuse an unknown name."""
        if name is not None and name in self._models_by_name:
            return self._models_by_name[name]
        model: str | None = checked("model", name, self._value_type)
        return model

    def name_for_reply(self, answer: CitedAnswer, requested_model: str | None) -> str:
        """Return the name of the model that answered, and accept it from now on, since a client may send it back."""
        if requested_model == NO_SEARCH:
            return NO_SEARCH
        served_name = answer.diagnostics.served_model
        model = self._models_by_name.get(answer.diagnostics.model, "auto")
        self._models_by_name.setdefault(served_name, model)
        return served_name
