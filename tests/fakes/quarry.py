"""Functions that build replies in Quarry's wire format. Keyword arguments add fields, or replace them."""

from tests.fakes.server import json_reply


def organic(rank, **fields):
    return {
        "rank": rank,
        "title": f"Title {rank}",
        "url": f"https://site.example/{rank}",
        "snippet": "About.",
        **fields,
    }


def completed(results=None, **fields):
    """Return a finished search with these groups of results, or by default with one organic result."""
    if results is None:
        results = {"organic": [organic(1)]}
    body = {
        "id": "s/1",
        "status": "completed",
        "query": {"text": "rust", "type": "web"},
        "meta": {"cached": False},
        "results": {"organic": [], "questions": [], "relatedQueries": []} | results,
    }
    return json_reply(body | fields)


def pending(**fields):
    return json_reply({"id": "s/1", "status": "pending", "retryAfterMs": 1, "pollUrl": "/v1/searches/s%2F1"} | fields)


def refusal(status, code, retryable, headers=None, **fields):
    """Return the error reply to a request that Quarry does not carry out."""
    return json_reply({"error": {"code": code, "message": "No.", "retryable": retryable}} | fields, status, headers)


def failed(http_status=200, retryable=True):
    """Return a search that Quarry accepted, and that then failed."""
    error = {"code": "BLOCKED_BY_CAPTCHA", "message": "No.", "retryable": retryable}
    return json_reply({"id": "s/1", "status": "failed", "error": error}, http_status)


def account():
    plan = {"monthlyQuota": None, "ratePerMinute": 60}
    usage = {"month": "2027-01", "used": 7, "remaining": None}
    return json_reply({"keyId": "k", "name": "main", "admin": False, "plan": plan, "usage": usage})
