"""Checks Quarry's JSON, and turns it into our results and errors."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ask_google.config.settings import Settings
from ask_google.errors import ApiError, AskGoogleError, AuthError, Fault, InputError, QuotaError
from ask_google.models.listings import Listing, Results, Section
from ask_google.safety.scrubbing import web_url

_DEFAULT_POLL_MS = 1000
_DETAIL_SEPARATOR = " · "
# A result links to the first of these fields that holds a web address.
_LINK_FIELDS = ("url", "pageUrl", "website", "mapsUrl", "imageUrl")
# A result's line of details shows each of these fields that it has, in this order and this wording.
_DETAIL_FORMATS = {
    "siteName": "{}",
    "source": "{}",
    "channel": "{}",
    "publishedText": "{}",
    "duration": "{}",
    "priceText": "{}",
    "oldPriceText": "was {}",
    "price": "{}",
    "rating": "rated {}",
    "reviews": "{} reviews",
    "delivery": "{}",
    "category": "{}",
    "address": "{}",
    "hours": "{}",
    "phone": "{}",
}


class _ErrorKind(NamedTuple):
    """How we report one of Quarry's error codes."""

    error_class: type[AskGoogleError]
    hint: str  # In it, "{key}" stands for the place where the key was set.
    retryable: bool = False  # This applies only if the reply does not say.


_ERROR_KINDS = {
    "INVALID_PARAMETER": _ErrorKind(InputError, "Correct that option; languages and countries are Google's codes."),
    "INVALID_CURSOR": _ErrorKind(InputError, "Pass the cursor unchanged, or search again."),
    "NOT_FOUND": _ErrorKind(InputError, "Check the search id and QUARRY_BASE_URL."),
    "UNAUTHORIZED": _ErrorKind(AuthError, "Replace {key}."),
    "FORBIDDEN": _ErrorKind(AuthError, "Check what {key} is allowed to do."),
    "RATE_LIMITED": _ErrorKind(QuotaError, "Wait a minute, or search less often.", retryable=True),
    "QUOTA_EXCEEDED": _ErrorKind(QuotaError, "Wait for the next UTC month, or raise the plan."),
    "BLOCKED_BY_CAPTCHA": _ErrorKind(ApiError, "Google blocked Quarry, not you; try again soon.", retryable=True),
}
# An error whose body is not Quarry's gets the code that Quarry would send with its HTTP status.
_CODES_BY_STATUS = {401: "UNAUTHORIZED", 403: "FORBIDDEN", 404: "NOT_FOUND", 429: "RATE_LIMITED"}

# The fields of a result vary with its type and are nearly all optional, so they are not checked.
_Item = dict[str, Any]


class _QuarryModel(BaseModel):
    """The base of the parts of Quarry's JSON, whose keys are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, allow_inf_nan=False)


class _AiOverview(_QuarryModel):
    text: str
    references: list[_Item] | None = None


class _KnowledgePanel(_QuarryModel):
    title: str
    type: str | None = None
    description: str | None = None
    source: _Item | None = None
    attributes: list[_Item] | None = None


class _ResultGroups(_QuarryModel):
    organic: list[_Item]
    questions: list[str] = []
    related_queries: list[_Item] = []
    news: list[_Item] | None = None
    top_stories: list[_Item] | None = None
    videos: list[_Item] | None = None
    images: list[_Item] | None = None
    shopping: list[_Item] | None = None
    places: list[_Item] | None = None
    ai_overview: _AiOverview | None = None
    knowledge_panel: _KnowledgePanel | None = None


class _SearchMetadata(_QuarryModel):
    cached: bool | None = None
    warning: str | None = None


class _Pagination(_QuarryModel):
    next_cursor: str | None = None


class _SearchReply(_QuarryModel):
    # The id goes into a URL's path, so it needs a character other than a dot: ".." would lead to another path.
    id: str = Field(pattern=r"[^.]")
    status: Literal["pending", "completed"]
    query: _Item = {}
    meta: _SearchMetadata = _SearchMetadata.model_construct()
    results: _ResultGroups | None = None
    pagination: _Pagination | None = None
    retry_after_ms: float | None = None


class _AccountPlan(_QuarryModel):
    monthly_quota: int | None
    rate_per_minute: int | None


class _AccountUsage(_QuarryModel):
    month: str
    used: int
    remaining: int | None


class _AccountReply(_QuarryModel):
    name: str | None = None
    plan: _AccountPlan
    usage: _AccountUsage


ModelT = TypeVar("ModelT", bound=_QuarryModel)


def read_results(data: dict[str, Any]) -> Results:
    """Return the results of a search. For one that is still pending, they say only how long to wait."""
    reply = _validated(_SearchReply, data)
    empty_results = Results(
        query=_one_line(reply.query.get("text")),
        sections=[],
        data=data,
        id=_one_line(reply.id),
        cached=reply.meta.cached,
    )
    if reply.status == "pending":
        wait_ms = _DEFAULT_POLL_MS if reply.retry_after_ms is None else reply.retry_after_ms
        return replace(empty_results, pending_ms=max(round(wait_ms), 0))

    if reply.results is not None:
        sections = _sections(reply.results)
    elif reply.meta.warning == "NO_RESULTS":
        sections = []
    else:
        raise malformed("a completed search has no results field")
    next_cursor = _one_line(reply.pagination.next_cursor) if reply.pagination else ""
    return replace(empty_results, sections=sections, next_cursor=next_cursor or None)


def read_account(data: dict[str, Any]) -> list[str]:
    """Return the lines that describe an account's plan and usage to a person."""
    account = _validated(_AccountReply, data)
    lines = [
        f"Searches a month: {_limit_text(account.plan.monthly_quota)}",
        f"Searches a minute: {_limit_text(account.plan.rate_per_minute)}",
        f"Used in {_one_line(account.usage.month)} (UTC): {account.usage.used:,}",
        f"Remaining: {_limit_text(account.usage.remaining)}",
    ]
    if account.name:
        lines.insert(0, f"Key name: {_one_line(account.name)}")
    return lines


def read_error(status: int, data: object, retry_after_s: float, settings: Settings) -> AskGoogleError:
    """Return our error for a failed request or search, whose JSON should be {"error": {"code": ..., ...}}."""
    body = data.get("error") if isinstance(data, dict) else None
    if not isinstance(body, dict):
        # Any other body comes from a gateway, and its text says nothing about the search.
        body = {"code": _CODES_BY_STATUS.get(status), "message": f"HTTP {status} without an explanation"}

    code = str(body.get("code") or "UPSTREAM_ERROR")
    kind = _ERROR_KINDS.get(code)
    if kind is None:
        kind = _ErrorKind(ApiError, "Try again later.", retryable=status >= 500 or status == 408)
    retryable = body.get("retryable")
    if not isinstance(retryable, bool):
        retryable = kind.retryable

    retry_label = "retryable" if retryable else "not retryable"
    key_origin = settings.origins.get("quarry_api_key", "QUARRY_API_KEY")
    return kind.error_class(
        f"Quarry {code} ({retry_label}): {body.get('message')}",
        kind.hint.format(key=key_origin),
        fault=Fault.TRANSIENT if retryable else Fault.FINAL,
        retry_after_s=retry_after_s,
        code=code,
    )


def malformed(problem: str) -> ApiError:
    """Return the error for a reply that does not have the shape of Quarry's."""
    return ApiError(f"Quarry's reply was malformed: {problem}.", "Check QUARRY_BASE_URL.", code="MALFORMED_REPLY")


def _validated(model: type[ModelT], data: dict[str, Any]) -> ModelT:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_path = ".".join(str(key) for key in first_error["loc"])
        raise malformed(f"{field_path} is missing or has the wrong type") from None


def _limit_text(limit: int | None) -> str:
    return "unlimited" if limit is None else f"{limit:,}"


def _sections(groups: _ResultGroups) -> list[Section]:
    """Return a section for each group of results that has something to show, in the order in which to show them."""
    sections = []
    if overview := groups.ai_overview:
        sections.append(Section("AI Overview", _listings(overview.references), overview.text))
    if groups.knowledge_panel:
        sections.append(_knowledge_section(groups.knowledge_panel))
    sections += [
        Section("Results", _listings(groups.organic)),
        Section("News", _listings(groups.news)),
        Section("Top stories", _listings(groups.top_stories)),
        Section("Videos", _listings(groups.videos)),
        Section("Images", _listings(groups.images)),
        Section("Shopping", _listings(groups.shopping)),
        Section("Places", _listings(groups.places)),
        Section("People also ask", [Listing(_one_line(question)) for question in groups.questions]),
        Section("Related searches", [Listing(_one_line(item.get("query"))) for item in groups.related_queries]),
    ]
    return [section for section in sections if section.items or section.text]


def _knowledge_section(panel: _KnowledgePanel) -> Section:
    listings = []
    for attribute in panel.attributes or ():
        fact = f"{attribute.get('label')}: {attribute.get('value')}"
        listings.append(Listing(_one_line(fact)))
    if panel.source:
        # The panel's source has a name where a result has a title.
        listings.append(_listing({"title": panel.source.get("name")} | panel.source))

    summary_parts = [_one_line(panel.title), _one_line(panel.type), _one_line(panel.description)]
    summary = _DETAIL_SEPARATOR.join(part for part in summary_parts if part)
    return Section("Knowledge panel", listings, summary)


def _listings(items: list[_Item] | None) -> list[Listing]:
    return [_listing(item) for item in items or ()]


def _listing(item: _Item) -> Listing:
    return Listing(
        title=_one_line(item.get("title")) or "(untitled)",
        url=_link(item),
        details=_details(item),
        snippet=_one_line(item.get("snippet")),
    )


def _link(item: _Item) -> str | None:
    for field in _LINK_FIELDS:
        if url := web_url(str(item.get(field) or "")):
            return url
    return None


def _details(item: _Item) -> str:
    details = []
    for field, template in _DETAIL_FORMATS.items():
        # A product has its price both as text, with the currency, and as a bare number. A place has only `price`.
        if field == "price" and item.get("priceText"):
            continue
        if value := item.get(field):
            details.append(template.format(_one_line(value)))
    return _DETAIL_SEPARATOR.join(details)


def _one_line(value: object) -> str:
    """Return a JSON value as text with single spaces. A value that is missing or empty gives an empty string."""
    return " ".join(str(value or "").split())
