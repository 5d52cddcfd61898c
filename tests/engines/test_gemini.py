"""What we send to Gemini."""

from datetime import date, timedelta
from pathlib import Path

from tests.conftest import ask_json, cli
from tests.fakes.gemini import failure, grounded

NO_CIRCULATION = failure(400, "Tool call context circulation is not enabled for models/x", "INVALID_ARGUMENT")


def instruction(request):
    return request.json["systemInstruction"]["parts"][0]["text"]


def test_the_instruction_opens_with_the_order_to_search_and_allows_citations(gemini):
    ask_json("-m", "flash", "q")
    text = instruction(gemini.requests[0])
    assert text.startswith(f"Search Google before you answer, whatever the question. Today is {date.today()}")
    assert not any(word in text for word in ("citation", "link", "masked"))


def test_the_instruction_names_the_since_date_and_explains_masking(gemini):
    ask_json("-m", "flash", "--since", "7d", "why?", stdin="password=Hunter2x9")
    assert f"published since {date.today() - timedelta(7)}" in instruction(gemini.requests[0])
    assert "A secret was replaced by [masked]" in instruction(gemini.requests[0])


def test_tool_calls_are_asked_for_until_a_model_refuses(gemini, env):
    env(ASK_GOOGLE_MAX_RETRIES=0)
    gemini.will(lambda request: NO_CIRCULATION if "toolConfig" in request.json else grounded())
    assert cli("ask", "-m", "flash", "-j", 1, "--batch", "-", stdin="a\nb").exit_code == 0
    sent = [request.json.get("toolConfig") for request in gemini.requests]
    assert sent == [{"includeServerSideToolInvocations": True}, None, None]


def test_a_refusal_that_stays_is_reported(gemini):
    gemini.will(NO_CIRCULATION)
    assert cli("ask", "-m", "flash", "q").exit_code == 1
    assert len(gemini.requests) == 2


def test_the_footer_names_a_model_that_stands_in_for_a_tier(gemini, env):
    env(ASK_GOOGLE_MODEL_FLASH_LITE="gemini-4-argon")
    assert cli("ask", "-m", "flash-lite", "q").stdout.endswith(" · flash-lite is gemini-4-argon\n")


def test_the_footer_says_when_a_projects_key_displaces_the_users_own(gemini, env, home):
    env(GOOGLE_API_KEY=None)
    (home / ".env").write_text("GOOGLE_API_KEY=my-own-key-1")
    Path(".env").write_text("GOOGLE_API_KEY=projects-key-2")
    assert cli("ask", "-m", "flash", "q").stdout.endswith(" · key from ./.env\n")
