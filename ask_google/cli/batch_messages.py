"""What a batch says before and after its work, in words for someone who works in a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ask_google.batch.estimates import shortfall
from ask_google.batch.input.rows import Batch
from ask_google.batch.output.json_records import Outcome
from ask_google.batch.output.lines_output import LinesOutput
from ask_google.batch.output.matching import MatchedResults
from ask_google.batch.output.review import Review
from ask_google.batch.run import BatchRun
from ask_google.cli.console import counted
from ask_google.render.markdown import dollars

_LISTED_ROWS = 10
_LISTED_REASONS = 5


def opening_notices(batch: Batch, earlier: MatchedResults, run: BatchRun) -> Iterator[str]:
    if titles := batch.table.title_rows:
        yield f"{_are(titles, 'row', ' above the header')} left out."
    if repeated := batch.table.repeated_headers:
        yield f"{_named_rows(repeated)} {_agreeing(len(repeated), 'is', 'are')} left out, as a repeat of the header."
    skipped = defaultdict(list)
    for row in earlier.rows:
        if row.skip_reason:
            skipped[row.skip_reason].append(row.sheet_row)
    for reason, numbers in skipped.items():
        yield f"{_named_rows(numbers)} {_agreeing(len(numbers), 'is', 'are')} skipped, because {reason}."
    if answered := sum(each.status.outcome is Outcome.ANSWERED for each in earlier.by_row.values()):
        total = counted(answered + len(run.pending), "row")
        yield f"{answered:,} of {total} {_agreeing(answered, 'is', 'are')} already answered."
    if gone := len(earlier.retained) - len(earlier.by_row):
        yield f"{_are(gone, 'earlier answer')} kept, in case a row that was changed or removed comes back."
    if run.prose:
        yield f"{_are(len(run.prose), 'row')} already searched, so only the fields are read again."
    if short := shortfall(run):
        yield (
            f"Warning: {counted(short.rows, 'row')} {_agreeing(short.rows, 'needs', 'need')} about {short.searches:,} "
            f"searches, and {short.budget.summary}, so the batch will likely stop early. {short.budget.hint}"
        )


def review_notices(review: Review, path: Path) -> Iterator[str]:
    if rows := review.edited:
        yield f"{_are(len(rows), 'value', f' that you changed in {path}')} kept: {_named_rows(set(rows)).lower()}."
    if review.cleared:
        yield f"{_are(len(review.cleared), 'row', ' that you cleared')} to be asked again."
    if withheld := len(review.filled_in) + review.deleted_unanswered:
        yield f"{_are(withheld, 'row', ' that you deleted or filled in')} not asked."
    if rows := review.out_of_date:
        yield (
            f"Warning: The question has changed in {_named_rows(rows).lower()} of {path}, so the values there are "
            "marked as out of date. Clear them to ask again."
        )
    if rows := review.left_input:
        yield f"The input no longer has {_named_rows(rows).lower()} of {path}. A row stays until you delete it there."
    if rows := review.not_copied:
        yield f"Warning: The input has changed for {_named_rows(rows).lower()} of {path}. That is not copied."


def unverified_notice(labels: list[str]) -> str:
    return (
        f"Warning: Another version of ask-google began this batch, so a change in {' or '.join(labels)} cannot be told "
        "from a change in that version's masking. If you did change it, choose another --output."
    )


def estimate_sentence(rows: int, cost_usd: float | None) -> str:
    cost = "an unknown cost" if cost_usd is None else f"a likely cost of {dollars(cost_usd)}"
    return f"{counted(rows, 'row')} would be asked, at {cost}." if rows else "No row would be asked."


def failure_lines(failures: Mapping[str, list[int]], verb: str) -> Iterator[str]:
    reasons = sorted(failures, key=lambda reason: (-len(failures[reason]), min(failures[reason])))
    for reason in reasons[:_LISTED_REASONS]:
        yield f"{_named_rows(failures[reason])} {verb}: {reason}"
    if others := [number for reason in reasons[_LISTED_REASONS:] for number in failures[reason]]:
        yield f"{_named_rows(others)} {verb} for other reasons."


def link_lines(counts: Counter[str]) -> Iterator[str]:
    if counts["replaced"]:
        yield f"{_are(counts['replaced'], 'link')} replaced with the page's own address."
    if counts["unresolved"]:
        yield f"{counted(counts['unresolved'], 'link')} could not be replaced. Google's links expire in about 30 days."


def summary_lines(run: BatchRun, output: LinesOutput | None) -> Iterator[str]:
    counts, spent, path = run.counts, run.pipeline.spent, output and output.path
    summary = run.summary(output.row_numbers if output else None)
    if counts["masked"]:
        yield f"Masked secrets in {counted(counts['masked'], 'question')}; each has a warning."
    yield (
        f"{counts['answered']:,} answered, {counts['failed']:,} failed, "
        f"{len(run.pending) - counts['answered'] - counts['failed']:,} left · "
        f"{spent.searches:,} {_agreeing(spent.searches, 'search', 'searches')} · {dollars(spent.cost_usd)}"
    )
    if path:
        yield f"{path} has answers for {summary.answered:,} of {counted(summary.total, 'row')}."
    yield from failure_lines(summary.failures, "failed")
    if rows := summary.unsourced_rows:
        yield f"{_have(len(rows), 'answer')} no source: {_named_rows(rows).lower()}."
    if values := summary.unsourced_values:
        others = "other " if rows else ""
        yield f"{_have(sum(values.values()), f'{others}value')} no source: {_named_rows(values).lower()}."
    if path and (left := summary.total - summary.answered):
        yield f"Run it again to continue: it asks only the {_are(left, 'row', ' that')} not answered."


def _agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many


def _are(count: int, noun: str, qualifier: str = "") -> str:
    return f"{counted(count, noun)}{qualifier} {_agreeing(count, 'is', 'are')}"


def _have(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {_agreeing(count, 'has', 'have')}"


def _named_rows(sheet_rows: Iterable[int]) -> str:
    numbers = sorted(sheet_rows)
    if len(numbers) == 1:
        return f"Row {numbers[0]}"
    *first, last = map(str, numbers[:_LISTED_ROWS])
    if more := numbers[_LISTED_ROWS:]:
        first, last = [*first, last], f"{len(more):,} more"
    return f"Rows {', '.join(first)} and {last}"
