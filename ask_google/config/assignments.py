"""Lists the values that the layers offer for one setting, in order of priority, and says which may not be used."""

import re
from typing import NamedTuple

from ask_google.config.layers import ENVIRONMENT, HOME_FILE, Layer
from ask_google.config.paths import expand_home
from ask_google.config.settings import Spec
from ask_google.config.value_types import SECRET

# Whoever sets one of these and a proxy can read the key on its way.
CERTIFICATE_NAMES = ("SSL_CERT_FILE", "SSL_CERT_DIR")

# This matches what a template has in place of a key.
_PLACEHOLDER = re.compile(
    r"""
      \$\{.*\} | \$\w+ | %\w+%                     # ${KEY}, $KEY or %KEY%
    | <.*> | \{\{.*\}\}                            # <your key> or {{ key }}
    | x+ | \.+                                     # xxxx or ...
    | changeme | placeholder | todo | none | null | undefined
    | (?:your|paste|insert|replace)[-_ ][a-z_ -]*  # your-key-here
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Assignment(NamedTuple):
    """The value that one variable in one layer offers for a setting."""

    name: str
    layer: Layer
    text: str | None  # It is None if the variable's line could not be parsed.

    @property
    def where(self) -> str:
        """The variable and its layer as messages name them, such as "GOOGLE_API_KEY in ~/.env"."""
        return f"{self.name} in {self.layer.origin}"


def assignments_for(spec: Spec, layers: list[Layer]) -> list[Assignment]:
    """Return every variable that is set for this setting, with the one that would win first."""
    assignments = []
    for layer in layers:
        for name in spec.names:
            text = _text_of(name, layer)
            if text != "":
                assignments.append(Assignment(name, layer, text))

    # What `login` saved ranks as the first line of ~/.env, even if a shell has exported that file.
    before_home, saved_by_login, in_home = [], [], []
    for assignment in assignments:
        if assignment.name == spec.login_name:
            saved_by_login.append(assignment)
        elif assignment.layer.origin == HOME_FILE:
            in_home.append(assignment)
        else:
            before_home.append(assignment)
    return before_home + saved_by_login + in_home


def why_unusable(spec: Spec, assignment: Assignment) -> str | None:
    """Return why an assignment may not be used, in words that follow "The variable is", or None if it may."""
    if not assignment.layer.is_used:
        return "ignored with the rest of that file"
    if spec.value_type is SECRET and assignment.text and is_placeholder(assignment.text):
        return "a placeholder, so it counts as unset"
    if assignment.name == spec.foreign_name and assignment.layer.origin != ENVIRONMENT:
        return f"ignored: in a file, name it {spec.name}"
    if assignment.layer.is_project and not spec.from_project:
        return f"ignored: set it in the environment or {HOME_FILE}"
    return None


def is_placeholder(text: str) -> bool:
    """Return whether the text only stands in for a key, as "your-key-here" does."""
    return _PLACEHOLDER.fullmatch(text) is not None


def _text_of(name: str, layer: Layer) -> str | None:
    """Return a variable's value, which is empty if it is unset, or None if its line could not be parsed."""
    text = layer.values.get(name, "")
    if text is None:
        return None
    text = text.strip()
    if text and name in CERTIFICATE_NAMES and layer.origin == ENVIRONMENT:
        # Our other paths must be absolute, but other programs share these variables and accept a relative one.
        return str(expand_home(text).absolute())
    return text
