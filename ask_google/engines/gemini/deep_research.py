"""Google's Deep Research agent, as the core sees it.

The SDK and the prices are slow to load, so the modules that need them are imported only where they are used.
"""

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
    """Starts, polls and cancels Deep Research runs, through the Gemini engine's client."""

    capabilities = Capabilities(
        id="research",
        name="The research agent",
        options=frozenset({"system", "context", "attachments", "resolve_links"}),
        hint="Leave it out, and say what you want in the question.",
        is_billed=True,
    )

    def __init__(self, settings: Settings, client: "Background[GeminiClient]") -> None:
        self._settings = settings
        self._client = client
        self._interactions = Background(self._load_interactions)

    def estimate(self, *, max_agent: bool) -> Estimate:
        """Return the figures that Google publishes for a typical run."""
        agent = self._settings.research_agent_max if max_agent else self._settings.research_agent
        # The setting for the ordinary agent may itself name a Max agent.
        if max_agent or "-max" in agent:
            return Estimate(agent, searches=160, least_usd=3, most_usd=7)
        return Estimate(agent, searches=80, least_usd=1, most_usd=3)

    def check_input(self, question: Question) -> None:
        if self._settings.provider != "vertex":
            return
        for attachment in question.attachments:
            if attachment.mime_type != "application/pdf":
                raise InputError(
                    f"On Vertex AI the research agent takes only text and PDFs, and {attachment.name} is an image.",
                    "Leave it out, or put it in a PDF.",
                )

    def preview(self, question: Question, agent: str) -> Preview:
        self.check_input(question)
        message = Message("user", _preamble(question) + question.text, question.attachments)
        return Preview(fields={"agent": agent}, messages=(message,))

    async def prepare(self) -> None:
        await self._interactions.get()

    async def start(self, question: Question, agent: str) -> str:
        body = start_body(agent, _preamble(question), question)
        interactions = await self._interactions.get()
        reply = await interactions.create(body)
        return read_run_id(reply)

    def started_nothing(self, error: AskGoogleError) -> bool:
        from ask_google.engines.gemini.interactions import was_not_accepted

        return was_not_accepted(error.__cause__)

    def was_server_error(self, error: AskGoogleError) -> bool:
        from ask_google.engines.gemini.failures import is_error_reply

        return isinstance(error.__cause__, Exception) and is_error_reply(error.__cause__)

    async def poll(self, run_id: str) -> RunState:
        interactions = await self._interactions.get()
        reply = await interactions.get(run_id)
        return read_run(reply)

    async def cancel(self, run_id: str) -> None:
        interactions = await self._interactions.get()
        await interactions.cancel(run_id)

    def price(self, agent: str, tokens: Tokens, searches: int) -> Usage:
        from ask_google.engines.gemini.pricing import priced_run

        return priced_run(agent, tokens, searches)

    def _load_interactions(self) -> "Interactions":
        # The client comes before the import, so that a missing key is reported without waiting for the SDK.
        client = self._client.start().result()
        from ask_google.engines.gemini.interactions import Interactions

        return Interactions(client, self._settings)


def _preamble(question: Question) -> str:
    """Return the text that goes before the question: today's date, the instructions and any context.

    The instructions go here because the agent rejects a system instruction.
    """
    # The prompts of a chat have no orders to search, which the agent does not need.
    as_chat = replace(question, task="chat")
    instruction = prompts.system_instruction(as_chat)
    opening = f"Today is {date.today().isoformat()}.\n{instruction}".strip()

    # The only message is the context, followed by the question.
    (message,) = prompts.messages(as_chat, insist_on_search=False)
    context = message.text.removesuffix(question.text)
    return f"{opening}\n\n{context}"
