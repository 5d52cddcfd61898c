"""An answer as Markdown, for pipes, agents and chat front ends."""

import re
from collections.abc import Iterable, Mapping
from datetime import date

from ask_google.markdown.outline import with_closed_fence
from ask_google.models import CitedAnswer, Source, Usage
from ask_google.render.find_again import FIND_AGAIN, expiry_notice, find_again_urls
from ask_google.safety.scrubbing import escape_markdown, first_few

# A warning can quote the web. These would begin an image, a link's address or a tag.
_LIVE_SYNTAX = re.compile(r"[\\<]|(?<=\])\(|(?<=!)\[")


def link(title: str, url: str | None) -> str:
    return f"[{escape_markdown(title)}]({link_destination(url)})" if url else escape_markdown(title)


def link_destination(url: str) -> str:
    return f"<{url}>" if "(" in url or ")" in url else url


def warning_lines(warnings: Iterable[str]) -> str:
    return "".join(f"> Warning: {_LIVE_SYNTAX.sub(_escaped, warning)}\n\n" for warning in warnings)


def _escaped(match: re.Match[str]) -> str:
    return f"\\{match[0]}"


def masking_notice(answer: CitedAnswer) -> list[str]:
    """For an interface that has no stderr to say it on."""
    secrets = "1 secret was" if answer.masked == 1 else f"{answer.masked:,} secrets were"
    places = f": {first_few(answer.masked_places)}" if answer.masked_places else ""
    return [f"{secrets} masked before sending{places}."] if answer.masked else []


def source_list(sources: Iterable[Source]) -> str:
    return "\n".join(_source_line(source) for source in sources)


def lasting_source_list(sources: Iterable[Source], find_again: Mapping[int, str], asked_at: float) -> str:
    """Return the source list for something that is kept longer than Google's links last.

    `find_again` has the search for each source whose link expires, by the source's number.
    """
    lines = []
    if find_again:
        lines += [expiry_notice(asked_at), ""]
    for source in sources:
        line = _source_line(source)
        if source.n in find_again:
            line += f" · {link(FIND_AGAIN, find_again[source.n])}"
        lines.append(line)
    return "\n".join(lines)


def _source_line(source: Source) -> str:
    return f"{source.n}. {link(source.title, source.url)}"


def body(answer: CitedAnswer) -> str:
    """Return the cited text, followed by its sources and its search queries."""
    sections = [with_closed_fence(answer.cited_text.rstrip())]
    if answer.sources:
        if answer.run_id:
            sources = lasting_source_list(answer.sources, find_again_urls(answer), answer.asked_at)
        else:
            sources = source_list(answer.sources)
        sections.append(f"## Sources\n{sources}")
    if answer.search_queries:
        queries = "\n".join(f"- {escape_markdown(query)}" for query in answer.search_queries)
        sections.append(f"## Search queries performed\n{queries}")
    return "\n\n".join(sections)


def dollars(cost_usd: float | None) -> str:
    if cost_usd is None:
        return "cost unknown"
    return f"~${cost_usd:.2f}" if cost_usd >= 1 else f"~${cost_usd:.{3 if cost_usd >= 0.001 else 4}f}"


def summary_line(answer: CitedAnswer, *, dated: bool = False, says_list_price: bool = False) -> str:
    details, usage = answer.diagnostics, answer.usage
    parts = ["model=" + "→".join(dict.fromkeys([details.requested_model, details.model]))]
    if (route := details.router) and route.decided_by != "disabled":
        seconds = f"{route.duration_ms / 1000:.1f}s"
        by = {"local": "local", "model": seconds}.get(route.decided_by, f"{seconds} (fallback)")
        parts.append(f"router={by}")
    if dated:
        parts.append(f"asked {date.fromtimestamp(answer.asked_at)}")
    parts.append(f"{details.duration_ms / 1000:.1f}s")
    if details.attempts > 1:
        parts.append(f"{details.attempts} attempts")
    if usage != Usage():
        cost = dollars(usage.cost_usd)
        if says_list_price and usage.cost_usd is not None:
            cost += " at list price"
        parts += [f"{usage.searches} search{'' if usage.searches == 1 else 'es'}", cost]
    return " · ".join([*parts, *details.notes])


def answer_markdown(answer: CitedAnswer) -> str:
    opening = f"**Question:** {escape_markdown(' '.join(answer.question.split()))}\n\n" if answer.run_id else ""
    footer = summary_line(answer, dated=True, says_list_price=True)
    return f"{opening}{warning_lines(answer.warnings)}{body(answer)}\n\n{footer}"
