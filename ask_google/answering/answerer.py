"""Takes one checked question through routing, requests, citing and extraction, and records what that cost."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ask_google.answering.assembly import assemble, to_candidate, with_warnings
from ask_google.answering.billing import Bill
from ask_google.answering.follow_ups import may_be_rewording, with_verdict
from ask_google.answering.planning import first_plan, needs_routing
from ask_google.answering.policy import Candidate, better_of
from ask_google.answering.redirects import (
    count_redirect_links,
    redirect_links,
    scrubbed_urls,
    with_page_urls,
    with_unresolved_links_warning,
)
from ask_google.answering.request_loop import RequestLoop
from ask_google.answering.router_model import RouterModel
from ask_google.answering.routing import route_without_model
from ask_google.answering.shared_state import SharedState
from ask_google.engines.protocol import Draft
from ask_google.errors import AskGoogleError, ExtractionError, deadline_passed
from ask_google.models import CitedAnswer, Diagnostics, Listener, Question, Route, Status, Usage, ignore_progress
from ask_google.store.budget.search_limiter import Reservation
from ask_google.system.clock import RunningClock
from ask_google.system.concurrency import run_in_thread

_LONG_REPLY_CHARS = 50_000
_EXTRACTION_TRIES = 2


class Answerer:
    """Does the work for one question. Make a new one for each call of `answer`, `extract` or `route`."""

    def __init__(self, shared: SharedState, question: Question, listener: Listener = ignore_progress) -> None:
        self._shared = shared
        self._settings = shared.settings
        self._engine = shared.engine
        self._question = question
        self._listener = listener
        self._started = time.monotonic()
        self._clock = RunningClock()
        # The clock starts at 0, so the deadline on it is the timeout itself.
        self._deadline = question.timeout_ms / 1000
        self._reservation = Reservation()
        self._router = RouterModel(shared, question)
        self._route: Route | None = None
        # The first loop gets the answer, and any later ones get its fields.
        self._loops: list[RequestLoop] = []

    async def answer(self) -> CitedAnswer:
        """Answer the question. If it has a schema, also read the fields from that answer."""
        try:
            answer = await self._cited_answer()
            if self._question.schema and self._question.task == "search":
                answer = await self._with_fields(answer)
        except ExtractionError as error:
            # The caller still gets the text, inside the error, so that is finished like any other answer.
            error.answer = await self._finish(error.answer)
            raise
        except BaseException:
            # The requests of a question that failed or was cancelled are billed all the same.
            await self._record_usage(is_new_question=True)
            raise
        return await self._finish(answer)

    async def extract(self, answer: CitedAnswer) -> CitedAnswer:
        """Read the fields from an answer that has already been paid for, and add the cost of that to its usage."""
        await self._engine.prepare()
        try:
            answer = await self._with_fields(answer)
        except ExtractionError as error:
            error.answer = await self._finish_extraction(error.answer)
            raise
        except BaseException:
            await self._record_usage(is_new_question=False)
            raise
        return await self._finish_extraction(answer)

    async def route(self) -> Route:
        """Ask the router model for a tier, without answering."""
        try:
            # This comes first, so that loading the SDK does not use up the router's time.
            await self._engine.prepare()
        except AskGoogleError:
            # In hybrid mode, a missing key is only a reason to fall back.
            if self._settings.router_mode == "model":
                raise
        try:
            route = await self._router.route()
        finally:
            await self._record_usage(is_new_question=False)
        # There is no answer to carry the router's warnings, so the reason does.
        reason = ". ".join([route.reason, *self._router.warnings()])
        return replace(route, reason=self._settings.scrubber.line(reason))

    async def _cited_answer(self) -> CitedAnswer:
        """Return the answer's text and sources, with the pages' own URLs if the question asks for those."""
        candidate = await self._best_reply()
        if not self._question.resolve_links:
            return self._assemble(candidate)
        if candidate.cited.sources:
            return self._assemble(await self._with_real_urls(candidate))
        # A reply without sources may reword an earlier answer, and then it has that answer's links.
        return await self._with_inherited_links_resolved(self._assemble(candidate))

    async def _best_reply(self) -> Candidate:
        """Choose the model, and send requests until a reply is accepted or the deadline passes."""
        try:
            async with self._clock.timeout(self._time_left_s()):
                await self._engine.prepare()
                model = await self._choose_model()
                return await self._run_requests(self._question, model, self._listener)
        except TimeoutError:
            return await self._reply_at_deadline()

    async def _choose_model(self) -> str:
        if not needs_routing(self._question, self._engine):
            return self._question.model
        self._route = route_without_model(self._question, self._settings)
        if not self._route:
            # At the search limit, a call to the router would be wasted.
            await self._shared.limiter.raise_at_limit()
            self._listener(Status("Routing"))
            self._route = await self._router.route()
        return self._route.model

    async def _run_requests(self, question: Question, model: str, listener: Listener) -> Candidate:
        may_be_billed_for_searches = self._engine.capabilities.is_billed and question.task == "search"
        loop = RequestLoop(
            shared=self._shared,
            question=question,
            plan=first_plan(question, model, self._settings, self._engine),
            clock=self._clock,
            deadline=self._deadline,
            listener=listener,
            reservation=self._reservation if may_be_billed_for_searches else None,
            to_candidate=partial(self._judge_reply, question),
        )
        self._loops.append(loop)
        return await loop.run()

    async def _judge_reply(self, question: Question, draft: Draft) -> Candidate:
        """Cite a complete reply. For a follow-up without sources, also find out whether it only rewords an answer."""
        candidate = await self._cite(question, draft)
        is_second_try = self._loops[-1].plan.is_second_try
        if is_second_try or not may_be_rewording(question, candidate, self._settings, self._engine):
            return candidate
        is_rewording = await self._router.is_rewording(self._time_left_s())
        return with_verdict(question, candidate, is_rewording=is_rewording)

    async def _cite(self, question: Question, draft: Draft, real_urls: Mapping[str, str] | None = None) -> Candidate:
        cite = partial(to_candidate, question, draft, self._settings.scrubber, real_urls)
        if draft.length > _LONG_REPLY_CHARS:
            # Citing a very long reply would hold up every other call on the event loop.
            return await run_in_thread(cite)
        return cite()

    async def _reply_at_deadline(self) -> Candidate:
        """Return the best reply that is already complete. Raise DeadlineError if there is none."""
        detail = ""
        if self._loops:
            loop = self._loops[0]
            first_reply = loop.plan.first_reply
            if draft := loop.lingering_reply():
                last_reply = await self._cite(self._question, draft)
                return better_of(first_reply, last_reply) if first_reply else last_reply
            if first_reply:
                return first_reply
            detail = loop.timeout_detail
        timeout_ms = self._question.timeout_ms
        is_option = timeout_ms != self._settings.timeout_ms
        raise deadline_passed(timeout_ms, detail or self._engine.waiting_for, is_option=is_option) from None

    async def _with_real_urls(self, candidate: Candidate) -> Candidate:
        """Cite the reply again with the pages' own URLs, since two redirect links may turn out to be one page."""
        links = [source.url for source in candidate.cited.sources if source.url]
        real_urls = await self._engine.real_urls(links, self._time_left_s())
        if not real_urls:
            return candidate
        return await self._cite(self._question, candidate.draft, real_urls)

    async def _with_inherited_links_resolved(self, answer: CitedAnswer) -> CitedAnswer:
        links = redirect_links(answer.sources)
        real_urls = await self._engine.real_urls(links, self._time_left_s())
        sources = with_page_urls(answer.sources, scrubbed_urls(real_urls, self._settings.scrubber))
        warnings = with_unresolved_links_warning(answer.warnings, count_redirect_links(sources))
        return replace(answer, sources=sources, warnings=tuple(warnings))

    def _assemble(self, candidate: Candidate) -> CitedAnswer:
        """Make the reply into an answer, which lacks only what `_finish` adds."""
        loop = self._loops[0]
        plan = loop.plan_of(candidate.draft)
        capabilities = self._engine.capabilities
        notes = []
        if plan.target.note:
            notes.append(plan.target.note)
        if self._engine.needs_api_key and self._settings.key_notice:
            notes.append(self._settings.key_notice)
        diagnostics = Diagnostics(
            requested_model=self._question.model if "model" in capabilities.options else capabilities.id,
            model=plan.target.name,
            served_model=candidate.draft.model,
            attempts=len(loop.attempts),
            duration_ms=self._elapsed_ms(),
            router=self._route,
            notes=tuple(notes),
        )
        return assemble(self._question, candidate, Usage(), diagnostics, list(plan.warnings), self._settings.scrubber)

    async def _finish(self, answer: CitedAnswer) -> CitedAnswer:
        """Record the cost, and add it to the answer together with the time taken and any failure of the store."""
        usage = await self._record_usage(is_new_question=True)
        notes = answer.diagnostics.notes
        # Only the first loop searches.
        assumed = sum(bill.assumed for bill in self._loops[0].bills())
        if assumed:
            notes += ("1 search assumed" if assumed == 1 else f"{assumed} searches assumed",)
        return replace(
            with_warnings(answer, self._reservation.warnings, self._settings.scrubber),
            usage=usage,
            diagnostics=replace(answer.diagnostics, duration_ms=self._elapsed_ms(), notes=notes),
        )

    async def _finish_extraction(self, answer: CitedAnswer) -> CitedAnswer:
        """Record the cost of a repeated extraction, and add it to what the answer had already cost."""
        usage = await self._record_usage(is_new_question=False)
        return replace(answer, usage=answer.usage.plus(usage))

    async def _with_fields(self, answer: CitedAnswer) -> CitedAnswer:
        """Add the schema's fields to the answer, or raise ExtractionError. The search is never repeated."""
        from ask_google.answering import extraction  # This loads jsonschema and Babel, which are slow.

        self._listener(Status("Reading the fields"))
        scrubber = self._settings.scrubber
        # A second try tells the model what was wrong with its first reply.
        complaint = ""
        for _ in range(_EXTRACTION_TRIES):
            question = extraction.extraction_question(self._question, answer.text, complaint)
            reply = await self._request_fields(question, answer)
            try:
                fields = extraction.parse_extraction(reply, question, scrubber)
            except extraction.UnusableReplyError as error:
                complaint = str(error)
            else:
                return extraction.with_fields(answer, fields, question, scrubber)
        raise ExtractionError(complaint, answer)

    async def _request_fields(self, question: Question, answer: CitedAnswer) -> str:
        """Return the model's reply to an extraction. A failure carries the answer, which has been paid for."""
        try:
            async with self._clock.timeout(self._time_left_s()):
                reply = await self._run_requests(question, question.model, ignore_progress)
        except TimeoutError:
            raise ExtractionError("the deadline passed.", answer) from deadline_passed(self._question.timeout_ms)
        except AskGoogleError as error:
            raise ExtractionError(error.message, answer) from error
        return reply.draft.text

    async def _record_usage(self, *, is_new_question: bool) -> Usage:
        """Record what every request so far has cost, the router's included, and return the sum."""
        bills = []
        for loop in self._loops:
            bills += [bill for bill in loop.bills() if not bill.is_free]
        # A question that only the router saw is not counted as one.
        questions = 1 if bills and is_new_question else 0
        bills += [Bill(draft) for draft in self._router.drafts if any(draft.tokens)]
        return await self._shared.usage.record(self._reservation, bills, questions=questions)

    def _time_left_s(self) -> float:
        return self._deadline - self._clock.now()

    def _elapsed_ms(self) -> int:
        return round((time.monotonic() - self._started) * 1000)
