"""Google's Deep Research agent. Like the engine, it loads the SDK only to send something."""

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from ask_google.config.settings import Settings
from ask_google.engines.gemini import prompts
from ask_google.engines.gemini.run_bodies import read_run, read_run_id, start_body
from ask_google.engines.protocol import Capabilities, ResearchAgent, RunState, Tokens
from ask_google.errors import AskGoogleError, InputError
from ask_google.models import Estimate, Message, Preview, Question, Usage
from ask_google.system.concurrency import Background

if TYPE_CHECKING:
    from ask_google.engines.gemini.interactions import Interactions
    from ask_google.engines.gemini.sdk import GeminiClient


class DeepResearch(ResearchAgent):
    capabilities = Capabilities(
        "research",
        "The research agent",
        frozenset({"system", "context", "attachments", "resolve_links"}),
        hint="Leave it out, and say what you want in the question.",
        is_billed=True,
    )

    def __init__(self, settings: Settings, client: "Background[GeminiClient]") -> None:
        self._settings = settings
        self._client = client
        self._interactions = Background(self._load)

    def _load(self) -> "Interactions":
        client = self._client.start().result()
        from ask_google.engines.gemini.interactions import Interactions

        return Interactions(client, self._settings)

    def estimate(self, *, max_agent: bool) -> Estimate:
        """Google's own figures."""
        agent = self._settings.research_agent_max if max_agent else self._settings.research_agent
        return Estimate(agent, 160, 3, 7) if max_agent or "-max" in agent else Estimate(agent, 80, 1, 3)

    def check_input(self, question: Question) -> None:
        images = [each.name for each in question.attachments if each.mime_type != "application/pdf"]
        if images and self._settings.provider == "vertex":
            message = f"On Vertex AI the research agent takes only text and PDFs, and {images[0]} is an image."
            raise InputError(message, "Leave it out, or put it in a PDF.")

    def preview(self, question: Question, agent: str) -> Preview:
        self.check_input(question)
        return Preview({"agent": agent}, (Message("user", _preamble(question) + question.text, question.attachments),))

    async def prepare(self) -> None:
        await self._interactions.get()

    async def start(self, question: Question, agent: str) -> str:
        body = start_body(agent, _preamble(question), question)
        return read_run_id(await (await self._interactions.get()).create(body))

    def started_nothing(self, error: AskGoogleError) -> bool:
        from ask_google.engines.gemini.interactions import was_not_accepted

        return was_not_accepted(error.__cause__)

    def was_server_error(self, error: AskGoogleError) -> bool:
        from ask_google.engines.gemini.failures import is_refusal

        return isinstance(error.__cause__, Exception) and is_refusal(error.__cause__)

    async def poll(self, run_id: str) -> RunState:
        return read_run(await (await self._interactions.get()).get(run_id))

    async def cancel(self, run_id: str) -> None:
        await (await self._interactions.get()).cancel(run_id)

    def price(self, agent: str, tokens: Tokens, searches: int) -> Usage:
        from ask_google.engines.gemini.pricing import priced_run

        return priced_run(agent, tokens, searches)


def _preamble(question: Question) -> str:
    """All that goes before the question. The agent refuses a system instruction, and needs no order to search."""
    without_search = replace(question, task="chat")
    instruction = prompts.system_instruction(without_search)
    (message,) = prompts.messages(without_search, insist_on_search=False)
    return f"Today is {date.today().isoformat()}.\n{instruction}".strip() + "\n\n" + message.text[: -len(question.text)]
