"""Rules that choose a question's tier without a network. They know English only, and abstain when unsure.

Every pattern is matched against lower-case text. Each is compiled when it is first needed, since most questions meet
only a few.
"""

import re
from typing import NamedTuple

from ask_google.models import Question, Tier

_LONGEST_LOOKUP_WORDS = 18
_LONG_REQUEST_WORDS = 45
_MAX_CHARS_READ = 600


class TierChoice(NamedTuple):
    """A tier, and the reason for it that `ask-google route` shows."""

    tier: Tier
    reason: str


def _any_of(phrases: str) -> str:
    """Return a pattern that matches any of the comma-separated phrases as whole words."""
    alternatives = "|".join(phrase.strip() for phrase in phrases.split(", "))
    return rf"\b(?:{alternatives})\b"


def _either(*patterns: str) -> str:
    return "|".join(patterns)


# Each kind of question that needs flash, with the words that give it away.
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
# Words that describe a fault, such as "TypeError", "not working" or "timed out".
_TROUBLE = _any_of(
    r"\w*(?:error|exception)(?! code), fail(?:s|ed|ing)?, can'?t, cannot, could not, unable, doesn'?t, won'?t, "
    r"isn'?t, not (?:\w+ing|found|authorized|allowed), \w*denied, refused, crash\w*, hangs?, stuck, slow, flaky, "
    r"leak(?:s|ing)?, deadlock, seg(?:mentation )?fault, warning, panic(?:ked)?, fatal, fix, debug(?:ging)?, "
    r"troubleshoot\w*, keeps, broken?, despite, unexpected(?:ly)?, twice, randomly, too (?:many|much|large|long), "
    r"exceeded, invalid, times out, timed out"
)

_NAME_WORD = _any_of(
    r"flag, command, shortcut, signature, return type, syntax, name, stands? for, option, parameter, argument, "
    r"annotation, keyword, (?:property|attribute|setting|header|method|key|directive) (?:to|for), "
    r"env(?:ironment)? var(?:iable)?, (?:status|exit|error) code, mime type, coordinates, url, location, rfc"
)
_A_NAME = "a name or signature"
# Each kind of question that flash-lite can answer, with the words that suggest it.
_LOOKUP_KEYWORDS = {
    "a version or a date": _any_of(
        r"latest, newest, current, version, lts, (?:stable|which|what)(?: \S+){0,2} release, release date, "
        r"released, eol, end.of.(?:life|support), until, since (?:when|which), deprecated, removed"
    ),
    "a default, limit or price": _any_of(
        r"default, max(?:imum)?, min(?:imum)?, limit, quota, largest, price, pricing, cost, fee, free (?:tier|plan), "
        r"licen[sc]e, size, length, port, score, number, level, context window, how (?:many|much|long|big|old)"
    ),
    _A_NAME: _NAME_WORD,
}
# More such kinds, which the form of the whole question shows.
_LOOKUP_FORMS = {
    "arithmetic": _either(
        r"^(?:what is )?[\d\s.,()]+[-+*/x×^%][\d\s.,()+*/x×^%=?-]+$",  # 17 * (23 + 4)
        r"\d% of \d",  # 15% of 80
        r"^(?:convert )?\d\S* (?:\w+ )?(?:in|to) \w+\??$",  # 5 miles in km
    ),
    # "Does it", "is there" and "can I" usually begin a question about the user's own situation.
    "a yes or no": r"^(?:does (?!it|my)|is (?!it|there|my|this)|can (?!i\b|we|you))",
    # "What is X?" may want a whole explanation, and a plural may want a survey.
    "one fact": _either(
        r"^(?:who|when|where is)",
        r"^(?:in )?(?:what|which) (?!is\b|are\b|of\b|do\b|does\b|\w+s\b)",  # which port does…
        r"^what is (?:the |\S+'s )",  # what is Rust's mascot
        r"^what does .* (?:return|mean)",
    ),
}

_OPENS_AS_QUESTION = r"^(?:in |since |until )?(?:what|which|who|when|where|how|is|are|does|do|did|can|has|was)\b"
# A search phrase, such as "gunicorn default worker timeout", has none of these signs of a task or an error message.
_NOT_A_SEARCH_PHRASE = _either(
    r"^\w{4,}ing\b",  # getting the current line
    r"^\w+ (?:a|an|the|my)\b",  # pass a parameter
    r": | - ",  # sh: illegal option
    _any_of("with, using, from, into, as, via, my"),
)
# A search phrase asks for a name only if the word for that name is the head of the phrase.
_ASKS_FOR_NAME = _either(
    rf"^(?:\S+ ){{0,6}}{_NAME_WORD}(?:(?<= to)|(?<= for)| (?:for|of))\b",  # jq flag for raw output
    r"^(?:\S+ ){0,3}(?:flag|command|shortcut|option|keyword|annotation|var|variable) to\b",  # uv command to add…
    r"\b(?:flag|shortcut|signature|return type|mime type|env(?:ironment)? var(?:iable)?)\??$",  # rsync dry run flag
)

# A thing that is named through another thing, or a second question, takes more than one look-up.
_SEVERAL_STEPS = _either(
    r"\w,? (?:that|whose|whom|who|which(?! version)|where|when|whether)\b",  # the company that makes Redis
    r"[.?;!] +\w|\n",  # a second sentence
    r"\w's\b.*\w's\b",  # Go's mascot's creator
    _any_of(
        "and, or, if, same, than, after, before, behind, used by, but, though, while, each, all the, every, between, "
        "combined"
    ),
    r"\b(?:of|by|in|with|for) the\b.*\b(?:of|by|in|with|for) the\b",  # author of the book in the film
    r"\bthe (?:\w+ ){1,2}of the\b",  # the creator of the mascot
    r"\w (?:of|by|in|with) the (?:latest|current|newest|first)\b",  # size of the latest release
    r"^which of\b",
)
_QUESTION_WORD = _any_of(r"who, whom, whose, what, which, when (?:is|was|did|does), where (?:is|was|did), how")
# Words that describe the user's situation, as in "deploying Django with Caddy".
_CIRCUMSTANCE = _any_of(
    r"^(?:i|we|my|our), with, without, for, from, after, when, but, that, under, and, or, \w{3,}ing"
)
# Technical terms are English in any language, so small words give the language away.
_OTHER_LANGUAGE = _either(
    r"[^\W\d_a-z]",  # any letter outside a to z
    _any_of("der, das, ist, und, wie, les, est, une, pour, el, que, como, para, por, che, della"),
    _any_of("het, een, jak, apa, yang"),
)
# A whole question such as "what is 17 * (23 + 4)?".
_ARITHMETIC = (
    r"(?:what is |what's |calculate )?"
    r"(?![\d./-]+[\s?=]*$)"  # Without spaces, 9/11 and 2024-25 are names and dates.
    r"[-(]*\d[\d\s.,()]*"  # the first number
    r"(?:[-+*/x×÷^%]|% of )"  # an operator
    r"[\d\s.,()+*/x×÷^%-]*\d[\s)=?]*"  # the rest, which ends in a number
)


def is_arithmetic(text: str) -> bool:
    """Return whether the text is a sum that no search could help with. Converting a currency is not one."""
    return len(text) <= _MAX_CHARS_READ and re.fullmatch(_ARITHMETIC, text.lower()) is not None


def classify(question: Question) -> TierChoice | None:
    """Return the tier that the question clearly needs, or None if the rules are unsure."""
    if question.has_context:
        return TierChoice("flash", "it comes with context to analyse")
    word_count = len(question.topic.split(maxsplit=_LONG_REQUEST_WORDS))
    if word_count > _LONG_REQUEST_WORDS:
        return TierChoice("flash", "it is a long request")

    text = question.topic[:_MAX_CHARS_READ].lower().replace("’", "'").replace("what's", "what is")
    if kind := _first_matching_kind(_RESEARCH, text):
        return TierChoice("flash", f"it asks for {kind}")
    if re.search(_OTHER_LANGUAGE, text):
        return None

    keyword_kind = _first_matching_kind(_LOOKUP_KEYWORDS, text)
    if keyword_kind and not _plainly_asks_for(keyword_kind, text):
        return None
    if kind := keyword_kind or _first_matching_kind(_LOOKUP_FORMS, text):
        if word_count > _LONGEST_LOOKUP_WORDS or re.search(_TROUBLE, text) or re.search(_SEVERAL_STEPS, text):
            return None
        return TierChoice("flash-lite", f"it asks for {kind}")

    if re.search(_TROUBLE, text):
        return TierChoice("flash", "it describes a problem to diagnose")
    if re.search(_CIRCUMSTANCE, text) and not re.search(_QUESTION_WORD, text):
        return TierChoice("flash", "it describes a task, and asks for no single fact")
    return None


def _plainly_asks_for(kind: str, text: str) -> bool:
    """Return whether a lookup keyword is what the text asks for, and not just a word in a task or an error message."""
    if re.search(_OPENS_AS_QUESTION, text):
        return True
    if re.search(_NOT_A_SEARCH_PHRASE, text):
        return False
    if kind == _A_NAME:
        return re.search(_ASKS_FOR_NAME, text) is not None
    return True


def _first_matching_kind(patterns: dict[str, str], text: str) -> str | None:
    for kind, pattern in patterns.items():
        if re.search(pattern, text):
            return kind
    return None
