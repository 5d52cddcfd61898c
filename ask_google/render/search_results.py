"""Search results as Markdown, and in the brief forms that save an agent's tokens."""

from typing import Any

from ask_google.models.listings import Results, Section
from ask_google.render.markdown import link
from ask_google.safety.scrubbing import escape_markdown, shorten

_BRIEF_LISTINGS = 5
_BRIEF_ARRAY_ITEMS = 20
_BRIEF_CHARS = 300
_BRIEF_PROSE_CHARS = 2000
_PICTURE_FIELDS = ("faviconUrl", "thumbnailUrl")
# A field whose name ends like this holds a value that is useless once it is shortened.
_WHOLE_FIELD_ENDINGS = ("url", "cursor", "website", "id")


def listings_markdown(results: Results, *, brief: bool = False) -> str:
    """Return the results as Markdown. `brief` keeps only the first listings of each section, and shortens texts."""
    blocks = []
    if results.query:
        blocks.append(f"# {escape_markdown(_fitted(results.query, brief=brief))}")
    for section in results.sections:
        blocks.append(_section_markdown(section, brief=brief))
    blocks.append("\n".join(closing_lines(results)))
    return "\n\n".join(blocks).rstrip()


def closing_lines(results: Results) -> list[str]:
    """Return the lines that follow the results: why there are none, how to get more, and what they cost."""
    lines = []
    if results.pending_ms is not None:
        lines.append(f"Still pending: ask again in {results.pending_ms / 1000:g} s.")
    elif not results.sections:
        lines.append("No results.")
    if results.next_cursor:
        lines.append(f"Next cursor: {results.next_cursor}")
    if results.id:
        lines.append(_id_line(results))
    return lines


def brief_object(value: Any, *, pictures: bool, name: str = "") -> Any:
    """Return a JSON value with its arrays and its prose shortened. `name` is that of the field that holds it."""
    if isinstance(value, dict):
        fields = {}
        for field_name, field_value in value.items():
            if pictures or field_name not in _PICTURE_FIELDS:
                fields[field_name] = brief_object(field_value, pictures=pictures, name=field_name)
        return fields
    if isinstance(value, list):
        return [brief_object(item, pictures=pictures, name=name) for item in value[:_BRIEF_ARRAY_ITEMS]]
    if isinstance(value, str) and not name.lower().endswith(_WHOLE_FIELD_ENDINGS):
        limit = _BRIEF_PROSE_CHARS if name == "text" else _BRIEF_CHARS
        return shorten(value, limit)
    return value


def _section_markdown(section: Section, *, brief: bool) -> str:
    lines = [f"## {section.heading}"]
    if section.text:
        prose = _fitted(section.text, brief=brief, limit=_BRIEF_PROSE_CHARS)
        lines += [escape_markdown(prose), ""]
    listings = section.items[:_BRIEF_LISTINGS] if brief else section.items
    for number, listing in enumerate(listings, start=1):
        lines.append(f"{number}. {link(_fitted(listing.title, brief=brief), listing.url)}")
        for text in (listing.details, listing.snippet):
            if text:
                lines.append(f"   {escape_markdown(_fitted(text, brief=brief))}")
    return "\n".join(lines).rstrip()


def _fitted(text: str, *, brief: bool, limit: int = _BRIEF_CHARS) -> str:
    return shorten(text, limit) if brief else text


def _id_line(results: Results) -> str:
    if results.cached is None:
        return f"id={results.id}"
    if results.cached:
        return f"id={results.id} · cached, no credit used"
    return f"id={results.id} · the search cost one credit"
