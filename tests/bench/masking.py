"""How many secrets masking catches, how much secret-free text it changes, and how long it takes."""

import ast
import base64
import gettext
import json
import random
import re
import string
import time
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ask_google.safety.masking import mask_secrets
from ask_google.safety.scrubbing import Scrubber
from tests.fakes.gemini import SHARED_DATA

FORMS = Path(__file__).parents[1] / "safety" / "secret_forms.txt"
HELD_OUT = FORMS.with_name("held_out_questions.txt")
SHARED_FORMS = SHARED_DATA.parent / "masking-forms.jsonl"
ALPHABETS = {"alnum": string.ascii_letters + string.digits, "hex": "0123456789abcdef", "upper": string.ascii_uppercase}
SCRUBBER = Scrubber()
WORDS = ["Winter", "hunter", "Maple", "tiger", "Orbit", "velvet"]


@dataclass(frozen=True)
class Form:
    text: str
    secret: str


def mask(text, typed=False):
    return mask_secrets(text, SCRUBBER, typed=typed)[0]


def made_up(recipe, chance):
    """A secret from a recipe such as `sk-<alnum40>` or `<base64>me:<word></base64>`, so that none is committed."""

    def letters(alphabet, count):
        return "".join(chance.choices(ALPHABETS[alphabet], k=int(count)))

    def pem():
        begin, end = (f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END"))
        return "\n".join([begin, letters("alnum", 64), letters("alnum", 64), end])

    secret = re.sub(r"<(alnum|hex|upper)(\d+)>", lambda match: letters(*match.groups()), recipe)
    secret = secret.replace(
        "<word>", f"{chance.choice(WORDS)}{chance.randrange(10, 9999)}{chance.choice(['', '!', 'x'])}"
    )
    secret = secret.replace("<pem>", pem())
    return re.sub(r"(?s)<base64>(.*)</base64>", lambda match: base64.b64encode(match[1].encode()).decode(), secret)


def own_forms(path=FORMS, seed=0):
    """One form a line, with the secret's recipe between « and », and ⏎ for a line break."""
    chance = random.Random(seed)
    for line in path.read_text(encoding="utf-8").splitlines():
        before, recipe, after = re.split("[«»]", line.replace("⏎", "\n"))
        yield Form(f"{before}<S>{after}", made_up(recipe, chance))


def shared_forms(seed=0):
    chance = random.Random(seed)
    for row in map(json.loads, SHARED_FORMS.read_text(encoding="utf-8").splitlines() if SHARED_FORMS.exists() else ()):
        secret = made_up(row["secret"], chance)
        yield Form(row["text"], secret.replace("\n", "\\n"))


def is_caught(form, typed=False):
    """Whether no five characters in a row of the secret are left."""
    masked, size = mask(form.text.replace("<S>", form.secret), typed), min(5, len(form.secret))
    pieces = (form.secret[at : at + size] for at in range(len(form.secret) - size + 1))
    return not any(piece in masked and piece not in form.text for piece in pieces)


def sources():
    """Secret-free code that handles tokens: the installed google-auth and PyJWT."""
    for package in ("google.auth", "google.oauth2", "jwt"):
        for path in sorted(Path(find_spec(package).origin).parent.rglob("*.py")):
            yield path.read_text(encoding="utf-8")


def changed_lines(source):
    kept = set(mask(source).splitlines())
    return [line for line in source.splitlines() if line not in kept]


def parses(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def translated_messages(paths):
    """The distinct translations in gettext catalogues."""
    messages = set()
    for path in paths:
        with path.open("rb") as file:
            messages.update(text for original, text in gettext.GNUTranslations(file)._catalog.items() if original)
    return messages


def secret_free_texts():
    yield "Questions in ten languages", [line for line in HELD_OUT.read_text("utf-8").splitlines() if line[0] != "#"]
    yield "Messages of Debian's passwd", translated_messages(Path("/usr/share/locale").glob("*/*/shadow.mo"))
    if django := find_spec("django"):
        yield "Messages of Django", translated_messages(Path(*django.submodule_search_locations).rglob("*.mo"))


def cpu_ms(text):
    def once():
        started = time.process_time()
        mask(text)
        return time.process_time() - started

    return f"{min(once() for _ in range(3)) * 1000:,.0f} ms"


def as_typed_and_context(passes, cases, outcome):
    typed, context = (sum(map(partial(passes, typed=typed), cases)) / len(cases) for typed in (True, False))
    return f"{typed:.2%} {outcome} when typed, {context:.2%} in context"


def report():
    # The tests share this module, and have no use for the benchmark's servers.
    from tests.bench.features import log

    yield "Masking", "Size", "Result"
    for name, forms in (("Secret forms", [*own_forms()]), ("Shared secret forms", [*shared_forms()])):
        if forms:
            yield name, len(forms), as_typed_and_context(is_caught, forms, "caught")
    for name, texts in secret_free_texts():
        if texts:
            result = as_typed_and_context(lambda text, typed: mask(text, typed) == text, texts, "unchanged")
            yield name, f"{len(texts):,}", result
    files = list(sources())
    lines, changed = sum(file.count("\n") for file in files), sum(len(changed_lines(file)) for file in files)
    yield "Lines of google-auth and PyJWT", f"{lines:,}", f"{changed} changed ({changed / lines:.3%})"
    yield "Their files", len(files), f"{sum(parses(mask(file)) for file in files)} still parse"
    for name, size in (("100 kB", 100_000), ("1 MB", 1_000_000)):
        yield "Log with a token on each line", name, cpu_ms(log(size))
        yield "One line of `cookie: a=b `", name, cpu_ms("cookie: a=b " * (size // 12))
