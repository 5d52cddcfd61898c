"""Quarry's wire format."""

from tests.fakes.server import json_reply


def organic(rank, **more):
    return {"rank": rank, "title": f"Title {rank}", "url": f"https://site.example/{rank}", "snippet": "About.", **more}


def completed(results=None, **more):
    found = {"organic": [organic(1)] if results is None else [], "questions": [], "relatedQueries": []} | (
        results or {}
    )
    body = {"id": "s/1", "status": "completed", "query": {"text": "rust", "type": "web"}, "meta": {"cached": False}}
    return json_reply(body | {"results": found} | more)


def pending(**more):
    return json_reply({"id": "s/1", "status": "pending", "retryAfterMs": 1, "pollUrl": "/v1/searches/s%2F1"} | more)


def refusal(status, code, retryable, headers=None, **more):
    return json_reply({"error": {"code": code, "message": "No.", "retryable": retryable}} | more, status, headers)


def failed(http_status=200, retryable=True):
    error = {"code": "BLOCKED_BY_CAPTCHA", "message": "No.", "retryable": retryable}
    return json_reply({"id": "s/1", "status": "failed", "error": error}, http_status)


def account():
    plan, usage = {"monthlyQuota": None, "ratePerMinute": 60}, {"month": "2027-01", "used": 7, "remaining": None}
    return json_reply({"keyId": "k", "name": "main", "admin": False, "plan": plan, "usage": usage})
