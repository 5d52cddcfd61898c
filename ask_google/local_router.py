"""Rules that judge a question without a network. They know English only, and abstain when unsure."""

import re
from typing import NamedTuple

from ask_google.models import Question
from ask_google.settings import Tier

_LONGEST_LOOKUP_WORDS = 18
_LONG_REQUEST_WORDS = 45


class Pick(NamedTuple):
    tier: Tier
    reason: str


def _any_of(phrases: str) -> re.Pattern[str]:
    """Whole words or phrases, separated by commas."""
    return re.compile(rf"\b(?:{'|'.join(map(str.strip, phrases.split(', ')))})\b")


_RESEARCH = {
    "a comparison": _any_of(
        r"vs, versus, compar(?:e|ed|ing|ison), diff\w+ (?:between|from), differ, trade-?offs?, pros and cons, "
        r"alternatives?, better, instead of, rather than, worth, good (?:fit|idea|choice), benefits?"
    ),
    "advice": _any_of(
        r"should, best, recommend\w*, strateg(?:y|ies), approach(?:es)?, choos(?:e|ing), pitfalls?, mistakes, "
        r"implications, risks, what can (?:i|we) do, options for, ways? to, patterns, plan for, what does it take"
    ),
    "a migration or what changed": _any_of(
        r"migrat(?:e|ing), migration (?:from|to|guide|plan|path), upgrading, upgrade (?:from|to|path|guide), "
        r"breaking changes, what(?:'s| is| has)? (?:changed|new|happened), (?:move|moving|switch|switching) from"
    ),
    "an explanation": _any_of(
        r"why, explain\w*, how (?:do|does|did|can|could|would|to|is|are), walk me, under the hood, internals, "
        r"summari[sz]e, overview, analy[sz]e, evaluate, investigate"
    ),
    "code or a plan": _any_of(
        r"^(?:please )?(?:write|rewrite|build|create|design|generate|refactor|research|outline|review|help)"
        r", implement(?:ing)?, show me, give me an?, example, set ?up, step.by.step, tutorial, optimi[sz]e, "
        r"speed up, (?:script|function|query|workflow) that"
    ),
}
_TROUBLE = _any_of(
    r"\w*(?:error|exception)(?! code), fail(?:s|ed|ing)?, can'?t, cannot, could not, unable, doesn'?t, won'?t, "
    r"isn'?t, not (?:\w+ing|found|authorized|allowed), denied, refused, crash\w*, hangs?, stuck, slow, flaky, "
    r"leak(?:s|ing)?, deadlock, seg(?:mentation )?fault, warning, panic(?:ked)?, fatal, fix, "
    r"debug(?:ging)?, troubleshoot\w*, keeps, broken?, despite, unexpected(?:ly)?"
)
_LOOKUP = {
    "a version or a date": _any_of(
        r"latest, newest, (?:current|stable|minimum|which|what|lts)(?: \S+){0,2} (?:version|release), "
        r"version (?:for|of), "
        r"release date, released, eol, end.of.(?:life|support), until, since (?:when|which), deprecated, removed"
    ),
    "a default, limit or price": _any_of(
        r"default, max(?:imum)?, min(?:imum)?, limit, quota, largest, price, pricing, fee, free (?:tier|plan), "
        r"licen[sc]e, size, length, port, score, context window, how (?:many|much|long|big|old)"
    ),
    "a name or signature": _any_of(
        r"flag, command, shortcut, signature, return type, syntax for, name (?:of|for), stands? for, "
        r"(?:option|parameter|argument|property|attribute|annotation|setting|keyword|header|method) (?:to|for), "
        r"env(?:ironment)? var(?:iable)?, (?:status|exit|error) code, mime type, coordinates"
    ),
    "one fact": re.compile(
        r"^(?:who|when|where is|(?:in )?(?:what|which) (?:year|day|date|port|language|module|package|header"
        r"|method|function|annotation|option|parameters?|\w+ number)|what(?:'s| is| was) the (?:\w+ ){1,2}of"
        r"|what does \S+ return)\b"
    ),
    "a yes or no": re.compile(r"^(?:does (?!it)|is (?!it|there|my|this)|can (?!i\b|we|you))"),
    "arithmetic": re.compile(r"^(?:what(?:'s| is) )?[\d\s.,()]+[-+*/x×^%][\d\s.,()+*/x×^%=?-]+$"),
}
# A thing named through another thing, or a second question, takes more than one look-up.
_SEVERAL_STEPS = re.compile(
    r"\w,? (?:that|whose|whom|who|which(?! version)|where|when(?! was)|whether)\b|\b(?:and|or|if|same|than|after|before"
    r"|behind|used by|but|though|while|each|all the|every|between|older|younger|combined)\b|[.?;!] +\w|\n"
    r"|\b(?:of|by|in|with|for) the\b.*\b(?:of|by|in|with|for) the\b|\bthe (?:\w+ ){1,2}of the\b|\w's\b.*\w's\b"
    r"|\w (?:of|by|in|with) the (?:latest|current|newest|first)\b"
)
_TIME_SENSITIVE = _any_of(
    r"latest, newest, current(?:ly)?, today'?s?, tonight, yesterday, tomorrow, now, recent(?:ly)?, upcoming, "
    r"(?:this|last|next) (?:week|month|year), up.to.date, still, yet, news, weather, versions?, releases?, "
    r"released, lts, eol, end.of.life, deprecated, prices?, pricing, costs?, exchange rate, 20(?:2[5-9]|[3-9]\d)"
)


def is_time_sensitive(text: str) -> bool:
    return _TIME_SENSITIVE.search(text.lower()) is not None


def classify(question: Question) -> Pick | None:
    if question.has_context:
        return Pick("flash", "it comes with context to analyse")
    words = question.topic.split(maxsplit=_LONG_REQUEST_WORDS)
    if len(words) > _LONG_REQUEST_WORDS:
        return Pick("flash", "it is a long request")
    text = question.topic.lower().replace("’", "'")[:600]
    if kind := _first_match(_RESEARCH, text):
        return Pick("flash", f"it asks for {kind}")
    lookup = _first_match(_LOOKUP, text)
    if _TROUBLE.search(text):
        return None if lookup else Pick("flash", "it describes a problem to diagnose")
    is_plain = len(words) <= _LONGEST_LOOKUP_WORDS and not any(c.isalpha() and not c.isascii() for c in text)
    if lookup and is_plain and not _SEVERAL_STEPS.search(text.replace("what's", "what is")):
        return Pick("flash-lite", f"it asks for {lookup}")
    return None


def _first_match(rules: dict[str, re.Pattern[str]], text: str) -> str | None:
    return next((kind for kind, pattern in rules.items() if pattern.search(text)), None)
