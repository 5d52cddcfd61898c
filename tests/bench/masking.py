"""How many secrets masking catches, how much secret-free source it changes, and how long it takes."""

import ast
import base64
import json
import random
import re
import string
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ask_google.safety.masking import mask_secrets
from ask_google.safety.scrubbing import Scrubber
from tests.fakes.gemini import SHARED_DATA

FORMS = Path(__file__).parents[1] / "safety" / "secret_forms.txt"
SHARED_FORMS = SHARED_DATA.parent / "masking-forms.jsonl"
ALPHABETS = {"alnum": string.ascii_letters + string.digits, "hex": "0123456789abcdef", "upper": string.ascii_uppercase}
WORDS = ["Winter", "hunter", "Maple", "tiger", "Orbit", "velvet"]


@dataclass(frozen=True)
class Form:
    text: str
    secret: str


def mask(text):
    return mask_secrets(text, Scrubber())[0]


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


def is_caught(form):
    """Whether no five characters in a row of the secret are left."""
    masked, size = mask(form.text.replace("<S>", form.secret)), min(5, len(form.secret))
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


def report():
    # The tests share this module, and have no use for the benchmark's servers.
    from tests.bench.features import log
    from tests.bench.rig import median_ms

    yield "Masking", "Size", "Result"
    for name, forms in (("Secret forms", [*own_forms()]), ("Shared secret forms", [*shared_forms()])):
        if forms:
            yield name, len(forms), f"{sum(map(is_caught, forms)) / len(forms):.1%} caught"
    files = list(sources())
    lines, changed = sum(file.count("\n") for file in files), sum(len(changed_lines(file)) for file in files)
    yield "Lines of google-auth and PyJWT", f"{lines:,}", f"{changed} changed ({changed / lines:.3%})"
    yield "Their files", len(files), f"{sum(parses(mask(file)) for file in files)} still parse"
    for name, size in (("100 kB", 100_000), ("1 MB", 1_000_000)):
        text = log(size)
        yield "Log with a token on each line", name, f"{median_ms(lambda text=text: mask(text), 3):,.0f} ms"
