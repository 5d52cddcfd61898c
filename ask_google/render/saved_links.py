"""Replaces Google's redirect links in a report that has been saved, and perhaps edited. All else stays as it is."""

import re
from collections.abc import Mapping

from ask_google.answering.redirects import unresolved_links_warning
from ask_google.models import REDIRECT_HOST
from ask_google.render.find_again import EXPIRY_NOTICE, FIND_AGAIN, SEARCH_URL
from ask_google.render.markdown import link_destination

# Matches one of Google's redirect links.
_REDIRECT = re.compile(rf"https://{re.escape(REDIRECT_HOST)}/[\w/=%+-]+", re.ASCII)
# Matches what follows a source in a report: " · [find again](https://www.google.com/search?q=…)".
_FIND_AGAIN_LINK = rf" · \[{FIND_AGAIN}\]\({re.escape(SEARCH_URL)}[^\s()]+\)"
# Matches a redirect as the end of a Markdown link, "](https://…)", with any "find again" after it, or else by itself.
_REDIRECT_IN_TEXT = re.compile(
    rf"\]\((?P<linked>{_REDIRECT.pattern})\)(?:{_FIND_AGAIN_LINK})?|(?P<bare>{_REDIRECT.pattern})", re.ASCII
)
# Matches the end of a line and a blank line after it, with whatever spaces and line breaks an editor has left.
_PARAGRAPH_END = r"(?:[ \t]*(?:\r\n?+|\n)){2}"
# Matches the paragraph that says when the links expire, with any date.
_EXPIRY_PARAGRAPH = re.compile(re.escape(EXPIRY_NOTICE).replace(r"\{\}", r"\d{4}-\d\d-\d\d") + _PARAGRAPH_END)
# Matches the warning "2 links could not be resolved. …", with any number.
_UNRESOLVED = re.compile(r"\d[\d,]* links?" + re.escape(unresolved_links_warning(1).removeprefix("1 link")))
# Matches that warning as a paragraph of Markdown, or as an item of a JSON array together with one comma.
_UNRESOLVED_ENTRY = re.compile(
    rf"> Warning: {_UNRESOLVED.pattern}{_PARAGRAPH_END}"
    rf'|,\s*"{_UNRESOLVED.pattern}"'
    rf'|"{_UNRESOLVED.pattern}"(?:,\s*)?'
)


def redirect_links(text: str) -> list[str]:
    """Return each distinct redirect link in the text."""
    return list(dict.fromkeys(_REDIRECT.findall(text)))


def with_real_links(text: str, real_urls: Mapping[str, str]) -> str:
    """Return the text with these redirect links replaced, and without whatever is then untrue about its links."""

    def real_link(match: re.Match[str]) -> str:
        url = real_urls.get(match["linked"] or match["bare"])
        if not url:
            return match[0]
        if match["linked"]:
            return f"]({link_destination(url)})"
        return url

    text = _REDIRECT_IN_TEXT.sub(real_link, text)
    links_left = len(redirect_links(text))
    if links_left:
        return _UNRESOLVED.sub(unresolved_links_warning(links_left), text)
    text = _EXPIRY_PARAGRAPH.sub("", text)
    return _UNRESOLVED_ENTRY.sub("", text)
