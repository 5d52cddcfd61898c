"""An answer as Markdown, for pipes, agents and chat front ends."""

import re
from collections.abc import Iterable, Mapping
from datetime import date

from ask_google.answering.redirects import count_redirect_links
from ask_google.models import CitedAnswer, Diagnostics, Question, Route, Source, Usage
from ask_google.render.find_again import FIND_AGAIN, expiry_date, expiry_notice, find_again_urls
from ask_google.safety.scrubbing import escape_markdown, first_few

# Matches the characters in a warning that would act as Markdown or HTML. A warning can quote the web.
_LIVE_SYNTAX = re.compile(
    r"""
    [\\<]        # an escape, or the start of a tag
    | (?<=\])\(  # the start of a link's address, as in [text](
    | (?<=!)\[   # the start of an image, as in ![
    """,
    re.VERBOSE,
)


def answer_markdown(answer: CitedAnswer) -> str:
    """Return a whole answer or report as the command line prints it: its warnings, its body and a footer."""
    opening = ""
    # A report is handed on as a file, so it has to say what it answers.
    if answer.run_id:
        question = " ".join(answer.question.split())
        opening = f"**Question:** {escape_markdown(question)}\n\n"
    footer = summary_line(answer, dated=True, says_list_price=True)
    # A report gives this date above its sources instead.
    if count_redirect_links(answer.sources) and not answer.run_id:
        footer += f" · links expire around {expiry_date(answer.searched_at)}"
    return f"{opening}{warning_lines(answer.warnings)}{body(answer)}\n\n{footer}"


def body(answer: CitedAnswer) -> str:
    """Return the cited text, followed by its sources and its search queries."""
    # This loads markdown-it, which a request should not wait for.
    from ask_google.markdown.outline import with_closed_fence

    sections = [with_closed_fence(answer.cited_text.rstrip())]
    if answer.sources:
        if answer.run_id:
            sources = lasting_source_list(answer.sources, find_again_urls(answer), answer.searched_at)
        else:
            sources = "\n".join(_source_line(source) for source in answer.sources)
        sections.append(f"## Sources\n{sources}")
    if answer.search_queries:
        queries = "\n".join(f"- {escape_markdown(query)}" for query in answer.search_queries)
        sections.append(f"## Search queries performed\n{queries}")
    return "\n\n".join(sections)


def lasting_source_list(sources: Iterable[Source], find_again: Mapping[int, str], searched_at: float) -> str:
    """Return the source list for something that is kept longer than Google's links last.

    `find_again` has the search for each source whose link expires, by the source's number.
    """
    lines = []
    if find_again:
        lines += [expiry_notice(searched_at), ""]
    for source in sources:
        line = _source_line(source)
        if source.n in find_again:
            line += f" · {link(FIND_AGAIN, find_again[source.n])}"
        lines.append(line)
    return "\n".join(lines)


def link(title: str, url: str | None) -> str:
    """Return a Markdown link, or the title alone if there is no URL."""
    if not url:
        return escape_markdown(title)
    return f"[{escape_markdown(title)}]({link_destination(url)})"


def link_destination(url: str) -> str:
    """Return the URL as it has to stand between the parentheses of a Markdown link."""
    if "(" in url or ")" in url:
        return f"<{url}>"
    return url


def warning_lines(warnings: Iterable[str]) -> str:
    """Return each warning as a block quote, followed by a blank line."""
    quotes = []
    for warning in warnings:
        escaped = _LIVE_SYNTAX.sub(r"\\\g<0>", warning)
        quotes.append(f"> Warning: {escaped}\n\n")
    return "".join(quotes)


def masking_notice(answer: CitedAnswer | Question) -> list[str]:
    """Return a warning that names the masked secrets, if there are any, for an interface that has no stderr."""
    if not answer.masked:
        return []
    secrets = "1 secret was" if answer.masked == 1 else f"{answer.masked:,} secrets were"
    places = f": {first_few(answer.masked_places)}" if answer.masked_places else ""
    return [f"{secrets} masked before sending{places}."]


def dollars(cost_usd: float | None) -> str:
    """Return an estimated cost such as "~$0.014", with more decimals for a smaller amount."""
    if cost_usd is None:
        return "cost unknown"
    if cost_usd >= 1:
        return f"~${cost_usd:.2f}"
    if cost_usd >= 0.001:
        return f"~${cost_usd:.3f}"
    return f"~${cost_usd:.4f}"


def summary_line(answer: CitedAnswer, *, dated: bool = False, says_list_price: bool = False) -> str:
    """Return the line that tells how an answer was made, such as "model=flash · 1.2s · 2 searches · ~$0.029".

    The date and the words "at list price" are optional, because an agent pays for every token that it reads.
    """
    diagnostics = answer.diagnostics
    parts = [f"model={_models(diagnostics)}"]
    if diagnostics.router and diagnostics.router.decided_by != "disabled":
        parts.append(f"router={_routing(diagnostics.router)}")
    if dated:
        parts.append(f"asked {date.fromtimestamp(answer.asked_at)}")
    parts.append(_seconds(diagnostics.duration_ms))
    if diagnostics.attempts > 1:
        parts.append(f"{diagnostics.attempts} attempts")

    usage = answer.usage
    # An engine that bills nothing reports no usage.
    if usage != Usage():
        parts.append("1 search" if usage.searches == 1 else f"{usage.searches} searches")
        cost = dollars(usage.cost_usd)
        if says_list_price and usage.cost_usd is not None:
            cost += " at list price"
        parts.append(cost)
    parts += diagnostics.notes
    return " · ".join(parts)


def _source_line(source: Source) -> str:
    return f"{source.n}. {link(source.title, source.url)}"


def _models(diagnostics: Diagnostics) -> str:
    if diagnostics.model == diagnostics.requested_model:
        return diagnostics.model
    return f"{diagnostics.requested_model}→{diagnostics.model}"


def _routing(route: Route) -> str:
    if route.decided_by == "local":
        return "local"
    if route.decided_by == "model":
        return _seconds(route.duration_ms)
    return f"{_seconds(route.duration_ms)} (fallback)"


def _seconds(duration_ms: int) -> str:
    return f"{duration_ms / 1000:.1f}s"
