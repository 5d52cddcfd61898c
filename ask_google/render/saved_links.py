"""Replaces Google's redirect links in a report that has been saved, and perhaps edited. All else stays as it is."""

import re
from collections.abc import Mapping

from ask_google.models import REDIRECT_HOST
from ask_google.render.find_again import EXPIRY_NOTICE, FIND_AGAIN, SEARCH_URL
from ask_google.render.markdown import link_destination

_REDIRECT = re.compile(rf"https://{re.escape(REDIRECT_HOST)}/[\w/=%+-]+", re.ASCII)
_FIND_AGAIN_LINK = rf" · \[{FIND_AGAIN}\]\({re.escape(SEARCH_URL)}[^\s()]+\)"
_IN_LINK_OR_BARE = re.compile(rf"\]\(({_REDIRECT.pattern})\)(?:{_FIND_AGAIN_LINK})?|({_REDIRECT.pattern})", re.ASCII)
_NOTICE = re.compile(r"\d{4}-\d\d-\d\d".join(map(re.escape, EXPIRY_NOTICE.split("{}"))) + r"(?:\r?\n){2}")


def redirect_links(text: str) -> list[str]:
    return list(dict.fromkeys(_REDIRECT.findall(text)))


def with_real_links(text: str, real_urls: Mapping[str, str]) -> str:
    """A link that now lasts loses its "find again", and the last of them takes the notice of expiry along."""

    def replaced(match: re.Match[str]) -> str:
        if url := real_urls.get(match[1] or match[2]):
            return f"]({link_destination(url)})" if match[1] else url
        return match[0]

    text = _IN_LINK_OR_BARE.sub(replaced, text)
    return text if _REDIRECT.search(text) else _NOTICE.sub("", text)
