"""Rules that classify a question without a network. They know English only, and abstain when unsure.

Each pattern is compiled when it is first needed, since most questions meet only a few.
"""

import re
from typing import NamedTuple

from ask_google.models import Question, Tier

_LONGEST_LOOKUP_WORDS = 18
_LONG_REQUEST_WORDS = 45
_LONGEST_READ = 600


class Pick(NamedTuple):
    tier: Tier
    reason: str


def _any_of(phrases: str) -> str:
    """Whole words or phrases, separated by commas."""
    return rf"\b(?:{'|'.join(map(str.strip, phrases.split(', ')))})\b"


_RESEARCH = {
    "a comparison": _any_of(
        r"vs, versus, compar\w+, diff\w+ (?:between|from), differ, trade-?offs?, pros and cons, alternatives?, "
        r"better, cheaper, faster, instead of, rather than, worth, overkill, (?:good|bad) (?:fit|idea|choice), "
        r"benefits?, (?:dis)?advantages?, downsides?, replace"
    ),
    "advice": _any_of(
        r"should, best, recommend\w*, strateg(?:y|ies), approach(?:es)?, choos(?:e|ing), pitfalls?, mistakes, "
        r"implications, risks, what can (?:i|we) do, options for, ways? to, patterns, plan for, what does it take, "
        r"is it (?:safe|ok|okay|wise), guid(?:e|ance), advice, tips, architecture, tuning, in production"
    ),
    "a migration or what changed": _any_of(
        r"migrat(?:e|ing|ion), upgrad(?:e|ing), breaking changes, what(?: is| has)? (?:changed|new|happen\w+), "
        r"what did .* change, (?:move|moving|switch|switching) from, changes (?:in|between|since)"
    ),
    "an explanation": _any_of(
        r"why, explain\w*, how (?:do|does|did|can|could|would|to|is|are), what (?:causes|led|makes), walk me, "
        r"under the hood, internals, summari[sz]e, overview, analy[sz]e, evaluate, investigate, (?:figure|find) out, "
        r"impact, affects?, purpose of, history of, state of"
    ),
    "code or a plan": _any_of(
        r"^(?:please )?(?:write|rewrite|build|create|design|generate|refactor|research|outline|review|help), "
        r"implement(?:ing)?, show me, give me an?, example, set ?up, step.by.step, tutorial, optimi[sz]e, speed up, "
        r"(?:script|regex|query|workflow) (?:that|to), one.liner, snippet"
    ),
}
_TROUBLE = _any_of(
    r"\w*(?:error|exception)(?! code), fail(?:s|ed|ing)?, can'?t, cannot, could not, unable, doesn'?t, won'?t, "
    r"isn'?t, not (?:\w+ing|found|authorized|allowed), \w*denied, refused, crash\w*, hangs?, stuck, slow, flaky, "
    r"leak(?:s|ing)?, deadlock, seg(?:mentation )?fault, warning, panic(?:ked)?, fatal, fix, debug(?:ging)?, "
    r"troubleshoot\w*, keeps, broken?, despite, unexpected(?:ly)?, twice, randomly, too (?:many|much|large|long), "
    r"exceeded, invalid, times out, timed out"
)
_LOOKUP = {
    "a version or a date": _any_of(
        r"latest, newest, current, version, lts, (?:stable|which|what)(?: \S+){0,2} release, release date, "
        r"released, eol, end.of.(?:life|support), until, since (?:when|which), deprecated, removed"
    ),
    "a default, limit or price": _any_of(
        r"default, max(?:imum)?, min(?:imum)?, limit, quota, largest, price, pricing, cost, fee, free (?:tier|plan), "
        r"licen[sc]e, size, length, port, score, number, level, context window, how (?:many|much|long|big|old)"
    ),
    "a name or signature": _any_of(
        r"flag, command, shortcut, signature, return type, syntax, name, stands? for, option, parameter, argument, "
        r"annotation, keyword, (?:property|attribute|setting|header|method|key|directive) (?:to|for), "
        r"env(?:ironment)? var(?:iable)?, (?:status|exit|error) code, mime type, coordinates, url, location, rfc"
    ),
    "arithmetic": (
        r"^(?:what is )?[\d\s.,()]+[-+*/x×^%][\d\s.,()+*/x×^%=?-]+$"
        r"|\d% of \d|^(?:convert )?\d\S* (?:\w+ )?(?:in|to) \w+\??$"
    ),
    "a yes or no": (r"^(?:does (?!it|my)|is (?!it|there|my|this)|can (?!i\b|we|you))"),
    # "What is X?" may want a whole explanation, and a plural may want a survey.
    "one fact": (
        r"^(?:who|when|where is|(?:in )?(?:what|which) (?!is\b|are\b|of\b|do\b|does\b|\w+s\b)"
        r"|what is (?:the |\S+'s )|what does .* (?:return|mean))"
    ),
}
# A thing named through another thing, or a second question, takes more than one look-up.
_SEVERAL_STEPS = (
    r"\w,? (?:that|whose|whom|who|which(?! version)|where|when|whether)\b|[.?;!] +\w|\n|\w's\b.*\w's\b"
    r"|\b(?:and|or|if|same|than|after|before|behind|used by|but|though|while|each|all the|every|between|combined)\b"
    r"|\b(?:of|by|in|with|for) the\b.*\b(?:of|by|in|with|for) the\b|\bthe (?:\w+ ){1,2}of the\b"
    r"|\w (?:of|by|in|with) the (?:latest|current|newest|first)\b|^which of\b"
)
_QUESTION_WORD = _any_of(r"who, whom, whose, what, which, when (?:is|was|did|does), where (?:is|was|did), how")
_CIRCUMSTANCE = _any_of(
    r"^(?:i|we|my|our), with, without, for, from, after, when, but, that, under, and, or, \w{3,}ing"
)
# Technical terms are English in any language, so small words give the language away.
_OTHER_LANGUAGE = (
    r"[^\W\d_a-z]|\b(?:der|das|ist|und|wie|les|est|une|pour|el|que|como|para|por|che|della|het|een|jak|apa|yang)\b"
)
# Without spaces, 9/11 and 2024-25 are names and dates.
_ARITHMETIC = (
    r"(?:what is |what's |calculate )?(?![\d./-]+[\s?=]*$)"
    r"[-(]*\d[\d\s.,()]*(?:[-+*/x×÷^%]|% of )[\d\s.,()+*/x×÷^%-]*\d[\s)=?]*"
)


def is_arithmetic(text: str) -> bool:
    """A sum that no search could help with. Converting a currency is not one."""
    return len(text) <= _LONGEST_READ and re.fullmatch(_ARITHMETIC, text.lower()) is not None


def classify(question: Question) -> Pick | None:
    if question.has_context:
        return Pick("flash", "it comes with context to analyse")
    words = question.topic.split(maxsplit=_LONG_REQUEST_WORDS)
    if len(words) > _LONG_REQUEST_WORDS:
        return Pick("flash", "it is a long request")
    text = question.topic[:_LONGEST_READ].lower().replace("’", "'").replace("what's", "what is")
    if kind := _first_match(_RESEARCH, text):
        return Pick("flash", f"it asks for {kind}")
    if re.search(_OTHER_LANGUAGE, text):
        return None
    if lookup := _first_match(_LOOKUP, text):
        is_simple = len(words) <= _LONGEST_LOOKUP_WORDS and not (
            re.search(_TROUBLE, text) or re.search(_SEVERAL_STEPS, text)
        )
        return Pick("flash-lite", f"it asks for {lookup}") if is_simple else None
    if re.search(_TROUBLE, text):
        return Pick("flash", "it describes a problem to diagnose")
    if re.search(_CIRCUMSTANCE, text) and not re.search(_QUESTION_WORD, text):
        return Pick("flash", "it describes a task, and asks for no single fact")
    return None


def _first_match(rules: dict[str, str], text: str) -> str | None:
    return next((kind for kind, pattern in rules.items() if re.search(pattern, text)), None)
