"""What a batch says before and after its work, in words for someone who works in a spreadsheet."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from ask_google.answering.redirects import unresolved_links_warning
from ask_google.batch.estimates import shortfall
from ask_google.batch.input.rows import IS_FOOTNOTE, Batch
from ask_google.batch.output.lines_output import LinesOutput
from ask_google.batch.output.review import Review
from ask_google.batch.run import BatchRun
from ask_google.cli.console import counted
from ask_google.render.markdown import dollars

TERMS_NOTICE = (
    "Google's terms restrict collecting search results by program. See https://ai.google.dev/gemini-api/terms"
)
_MOST_LISTED_ROWS = 10
_MOST_LISTED_REASONS = 5


def opening_notices(batch: Batch, run: BatchRun, output: LinesOutput | None) -> Iterator[str]:
    """Yield what the user should know before anything is asked."""
    yield from _left_out_notices(batch, run)
    yield from _hidden_rows_notices(run, output.hidden_rows if output else batch.table.hidden_rows)
    yield from _earlier_run_notices(run, len(output.review.out_of_date) if output else 0)
    yield from _search_limit_notices(run)
    if output:
        yield from _review_notices(output.review, output.path)
    if output and output.unverified_options and run.rows:
        options = " or ".join(output.unverified_options)
        yield (
            f"Warning: Another version of ask-google began this batch, so a change in {options} cannot be told "
            "from a change in that version's masking. If you did change it, choose another --output."
        )


def _left_out_notices(batch: Batch, run: BatchRun) -> Iterator[str]:
    titles = batch.table.title_rows
    if titles:
        yield f"{counted(titles, 'row')} above the header {_is(titles)} left out."
    repeats = batch.table.repeated_headers
    if repeats:
        yield f"{_rows(repeats).capitalize()} {_is(len(repeats))} left out, as a repeat of the header."
    skipped_rows = defaultdict(list)
    for row in run.earlier.rows:
        if row.skip_reason:
            skipped_rows[row.skip_reason].append(row.sheet_row)
    for reason, numbers in skipped_rows.items():
        yield f"{_rows(numbers).capitalize()} {_is(len(numbers))} skipped, because {reason}."


def _hidden_rows_notices(run: BatchRun, hidden_rows: Collection[int]) -> Iterator[str]:
    rows = {row.sheet_row for row in run.earlier.rows if not row.skip_reason}
    hidden = len(rows.intersection(hidden_rows))
    if hidden:
        total = counted(len(rows), "row")
        yield f"{hidden:,} of {total} {_is(hidden)} hidden or filtered out, and included all the same."


def _earlier_run_notices(run: BatchRun, out_of_date_rows: int) -> Iterator[str]:
    earlier = run.earlier
    answered = len([entry for entry in earlier.by_row.values() if entry.is_answer])
    if answered:
        total = answered + len(earlier.pending) + out_of_date_rows
        yield f"{answered:,} of {counted(total, 'row')} {_is(answered)} already answered."
    spare = len(earlier.retained) - len(earlier.by_row)
    if spare:
        answers = counted(spare, "earlier answer")
        yield f"{answers} {_is(spare)} kept, in case a row that was changed or removed comes back."
    searched = len(run.rows) - len(run.rows_to_search)
    if searched:
        yield f"{counted(searched, 'row')} {_is(searched)} already searched, so only the fields are read again."
    repeats = run.rows_that_share
    if repeats:
        yield f"{counted(repeats, 'row')} {_has(repeats)} the same question as another, and will share its answer."


def _search_limit_notices(run: BatchRun) -> Iterator[str]:
    need = shortfall(run)
    if need:
        verb = "needs" if need.rows == 1 else "need"
        yield (
            f"Warning: {counted(need.rows, 'row')} {verb} about {need.searches:,} searches, "
            f"and {need.budget.summary}, so the batch will likely stop early. {need.budget.hint}"
        )


def _review_notices(review: Review, path: Path) -> Iterator[str]:
    edits = len(review.edited)
    if edits:
        yield f"{counted(edits, 'value')} that you changed in {path} {_is(edits)} kept: {_rows(set(review.edited))}."
    if review.has_partly_cleared_row:
        yield "A value that you emptied stays empty. To have its row asked again, clear all of the row's values."
    cleared = len(review.cleared)
    if cleared:
        yield f"{counted(cleared, 'row')} that you cleared {_is(cleared)} to be asked again."
    withheld = len(review.filled_in) + review.deleted_unanswered
    if withheld:
        yield f"{counted(withheld, 'row')} that you deleted or filled in {_is(withheld)} not asked."
    if review.added:
        yield f"{counted(review.added, 'new row')} of the input {_is(review.added)} to be added to {path}."
    if review.added and review.has_totals:
        yield "New rows go above the totals. A total that is a plain number, and not a formula, is not updated."
    if review.new_footnotes:
        rows = _rows(review.new_footnotes).capitalize()
        yield f"{rows} of the input {_is(len(review.new_footnotes))} not added to {path}, because {IS_FOOTNOTE}."
    if review.out_of_date:
        yield (
            f"Warning: The question has changed in {_rows(review.out_of_date)} of {path}, so the values there are "
            "marked as out of date. Clear them to ask again."
        )
    if review.left_input:
        yield f"The input no longer has {_rows(review.left_input)} of {path}. A row stays until you delete it there."
    if review.not_copied:
        yield f"Warning: The input has changed for {_rows(review.not_copied)} of {path}. That is not copied."


def estimate_sentence(run: BatchRun, questions: int, cost_usd: float | None) -> str:
    """Return a sentence that says how much would be asked, and at what cost."""
    if not questions:
        return "No row would be asked."
    cost = "an unknown cost" if cost_usd is None else f"a likely cost of {_at_list_price(cost_usd)}"
    noun = "question" if run.rows_that_share else "row"
    return f"{counted(questions, noun)} would be asked, at {cost}."


def failure_lines(failures: Mapping[str, list[int]], verb: str) -> Iterator[str]:
    """Yield a line for each of the commonest reasons in `failures`, with the rows that it stopped."""

    def commonest_then_earliest(reason: str) -> tuple[int, int]:
        return -len(failures[reason]), min(failures[reason])

    reasons = sorted(failures, key=commonest_then_earliest)
    for reason in reasons[:_MOST_LISTED_REASONS]:
        yield f"{_rows(failures[reason]).capitalize()} {verb}: {reason}"
    other_rows = []
    for reason in reasons[_MOST_LISTED_REASONS:]:
        other_rows += failures[reason]
    if other_rows:
        yield f"{_rows(other_rows).capitalize()} {verb} for other reasons."


def replaced_links_lines(count: int) -> Iterator[str]:
    if count:
        yield f"{counted(count, 'link')} {_is(count)} replaced with the page's own address."


def summary_lines(run: BatchRun, output: LinesOutput | None) -> Iterator[str]:
    """Yield what this run did and cost, and then where the whole batch stands."""
    if run.counts.masked:
        yield f"Masked secrets in {counted(run.counts.masked, 'question')}; each has a warning."
    yield _counts_and_cost(run)

    summary = run.summary(output.row_numbers if output else None)
    if output:
        total = summary.total + len(output.review.out_of_date)
        yield f"{output.path} has answers for {summary.answered:,} of {counted(total, 'row')}."
    yield from failure_lines(summary.failures, "failed")
    answers = len(summary.unsourced_rows)
    if answers:
        yield f"{counted(answers, 'answer')} {_has(answers)} no source: {_rows(summary.unsourced_rows)}."
    values = sum(summary.unsourced_values.values())
    if values:
        noun = "other value" if answers else "value"
        yield f"{counted(values, noun)} {_has(values)} no source: {_rows(summary.unsourced_values)}."
    if run.question.resolve_links and summary.redirect_links:
        yield unresolved_links_warning(summary.redirect_links)
    left = summary.total - summary.answered
    if output and left:
        yield f"Run it again to continue: it asks only the {counted(left, 'row')} that {_is(left)} not answered."


def _counts_and_cost(run: BatchRun) -> str:
    counts = run.counts
    left = len(run.earlier.pending) - counts.answered - counts.failed
    spent = run.pipeline.spent
    searches = counted(spent.searches, "search", "searches")
    cost = _at_list_price(spent.cost_usd)
    return f"{counts.answered:,} answered, {counts.failed:,} failed, {left:,} left · {searches} · {cost}"


def _at_list_price(cost_usd: float | None) -> str:
    """Return a cost with its label. The bill may be lower, since Google may give some searches free."""
    if cost_usd is None:
        return dollars(None)
    return f"{dollars(cost_usd)} at list price"


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _rows(numbers: Collection[int]) -> str:
    """Return a phrase such as "row 4" or "rows 2, 3 and 9"."""
    names = [str(number) for number in sorted(numbers)[:_MOST_LISTED_ROWS]]
    if len(names) == 1:
        return f"row {names[0]}"
    if len(numbers) > _MOST_LISTED_ROWS:
        names.append(f"{len(numbers) - _MOST_LISTED_ROWS:,} more")
    return f"rows {', '.join(names[:-1])} and {names[-1]}"
