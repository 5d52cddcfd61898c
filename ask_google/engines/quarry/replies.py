"""Quarry's JSON as results and errors."""

from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ask_google.config.settings import Settings
from ask_google.errors import ApiError, AskGoogleError, AuthError, Fault, InputError, QuotaError
from ask_google.models.listings import Listing, Results, Section
from ask_google.safety.scrubbing import web_url

_DEFAULT_POLL_MS = 1000
_HEADINGS = {
    "organic": "Results",
    "news": "News",
    "top_stories": "Top stories",
    "videos": "Videos",
    "images": "Images",
    "shopping": "Shopping",
    "places": "Places",
}
_LINK_FIELDS = ("url", "pageUrl", "website", "mapsUrl", "imageUrl")
_DETAIL_FIELDS = {
    **dict.fromkeys(("siteName", "source", "channel", "publishedText", "duration", "priceText"), "{}"),
    "oldPriceText": "was {}",
    "price": "{}",
    "rating": "rated {}",
    "reviews": "{} reviews",
    **dict.fromkeys(("delivery", "category", "address", "hours", "phone"), "{}"),
}
_CODES_BY_STATUS = {401: "UNAUTHORIZED", 403: "FORBIDDEN", 404: "NOT_FOUND", 429: "RATE_LIMITED"}
_KNOWN_CODES: dict[str, tuple[type[AskGoogleError], bool, str]] = {
    "INVALID_PARAMETER": (
        InputError,
        False,
        "Correct that option; languages and countries are Google's codes.",
    ),
    "INVALID_CURSOR": (InputError, False, "Pass the cursor unchanged, or search again."),
    "NOT_FOUND": (InputError, False, "Check the search id and QUARRY_BASE_URL."),
    "UNAUTHORIZED": (AuthError, False, "Replace {key}."),
    "FORBIDDEN": (AuthError, False, "Check what {key} is allowed to do."),
    "RATE_LIMITED": (QuotaError, True, "Wait a minute, or search less often."),
    "QUOTA_EXCEEDED": (QuotaError, False, "Wait for the next UTC month, or raise the plan."),
    "BLOCKED_BY_CAPTCHA": (ApiError, True, "Google blocked Quarry, not you; try again soon."),
}
Item = dict[str, Any]


class _Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, allow_inf_nan=False)


class _Overview(_Wire):
    text: str
    references: list[Item] | None = None


class _Panel(_Wire):
    title: str
    type: str | None = None
    description: str | None = None
    source: Item | None = None
    attributes: list[Item] | None = None


class _Found(_Wire):
    organic: list[Item]
    questions: list[str] = []
    related_queries: list[Item] = []
    news: list[Item] | None = None
    top_stories: list[Item] | None = None
    videos: list[Item] | None = None
    images: list[Item] | None = None
    shopping: list[Item] | None = None
    places: list[Item] | None = None
    ai_overview: _Overview | None = None
    knowledge_panel: _Panel | None = None


class _Meta(_Wire):
    cached: bool | None = None
    warning: str | None = None


class _Pagination(_Wire):
    next_cursor: str | None = None


class _Envelope(_Wire):
    id: str = Field(pattern=r"[^.]")
    status: Literal["pending", "completed"]
    query: Item = {}
    meta: _Meta = _Meta.model_construct()
    results: _Found | None = None
    pagination: _Pagination | None = None
    retry_after_ms: float | None = None


class _Plan(_Wire):
    monthly_quota: int | None
    rate_per_minute: int | None


class _Use(_Wire):
    month: str
    used: int
    remaining: int | None


class _Account(_Wire):
    name: str | None = None
    plan: _Plan
    usage: _Use


W = TypeVar("W", bound=_Wire)


def malformed(what: str) -> ApiError:
    return ApiError(f"Quarry's reply was malformed: {what}.", "Check QUARRY_BASE_URL.", code="MALFORMED_REPLY")


def _validated(shape: type[W], data: object) -> W:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "the body"
        raise malformed(f"{field} is missing or has the wrong type") from None


def read_results(data: dict[str, Any]) -> Results:
    envelope = _validated(_Envelope, data)
    results = Results(_line(envelope.query.get("text")), [], data, _line(envelope.id), envelope.meta.cached)
    if envelope.status == "pending":
        wait_ms = _DEFAULT_POLL_MS if envelope.retry_after_ms is None else envelope.retry_after_ms
        return replace(results, pending_ms=max(round(wait_ms), 0))
    if envelope.results is None and envelope.meta.warning != "NO_RESULTS":
        raise malformed("a completed search has no results field")
    return replace(
        results,
        sections=[each for each in _sections(envelope.results) if each.items or each.text],
        next_cursor=_line(envelope.pagination and envelope.pagination.next_cursor) or None,
    )


def read_account(data: dict[str, Any]) -> list[str]:
    account = _validated(_Account, data)
    quota, rate, left = (
        "unlimited" if number is None else f"{number:,}"
        for number in (account.plan.monthly_quota, account.plan.rate_per_minute, account.usage.remaining)
    )
    return [
        *([f"Key name: {_line(account.name)}"] if account.name else []),
        f"Searches a month: {quota}",
        f"Searches a minute: {rate}",
        f"Used in {_line(account.usage.month)} (UTC): {account.usage.used:,}",
        f"Remaining: {left}",
    ]


def read_error(status: int, data: object, retry_after_s: float, settings: Settings) -> AskGoogleError:
    body = data.get("error") if isinstance(data, dict) else None
    if not isinstance(body, dict):  # a gateway's page: its text says nothing about the search
        body = {"code": _CODES_BY_STATUS.get(status), "message": f"HTTP {status} without an explanation"}
    code = str(body.get("code") or "UPSTREAM_ERROR")
    kind, retryable, hint = _KNOWN_CODES.get(code, (ApiError, status >= 500 or status == 408, "Try again later."))
    retryable = body["retryable"] if isinstance(body.get("retryable"), bool) else retryable
    return kind(
        f"Quarry {code} ({'retryable' if retryable else 'not retryable'}): {body.get('message')}",
        hint.format(key=settings.origins.get("quarry_api_key", "QUARRY_API_KEY")),
        fault=Fault.TRANSIENT if retryable else Fault.FINAL,
        retry_after_s=retry_after_s,
        code=code,
    )


def _sections(found: _Found | None) -> list[Section]:
    if found is None:
        return []
    sections = []
    if overview := found.ai_overview:
        sections.append(Section("AI Overview", list(map(_listing, overview.references or ())), overview.text))
    if panel := found.knowledge_panel:
        facts = [Listing(_line(f"{each.get('label')}: {each.get('value')}")) for each in panel.attributes or ()]
        facts += [_listing({"title": panel.source.get("name")} | panel.source)] if panel.source else []
        about = " · ".join(filter(None, map(_line, (panel.title, panel.type, panel.description))))
        sections.append(Section("Knowledge panel", facts, about))
    sections += [Section(title, list(map(_listing, getattr(found, key) or ()))) for key, title in _HEADINGS.items()]
    return [
        *sections,
        Section("People also ask", [Listing(_line(question)) for question in found.questions]),
        Section("Related searches", [Listing(_line(each.get("query"))) for each in found.related_queries]),
    ]


def _listing(item: Item) -> Listing:
    url = next(filter(None, (web_url(str(item.get(name) or "")) for name in _LINK_FIELDS)), None)
    details = [
        form.format(_line(item[name]))
        for name, form in _DETAIL_FIELDS.items()
        if item.get(name) and not (name == "price" and item.get("priceText"))
    ]
    return Listing(_line(item.get("title")) or "(untitled)", url, " · ".join(details), _line(item.get("snippet")))


def _line(value: object) -> str:
    return " ".join(str(value or "").split())
