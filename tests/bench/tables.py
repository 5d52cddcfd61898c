"""A workbook to a table, through a template. Upstream answers at once."""

from datetime import date
from functools import partial

from tests.batch.batching import workbook
from tests.bench.features import ASK
from tests.fakes.gemini import grounded


def tabulating(bench):
    bench.gemini.will(grounded())

    def batch(scale, ending, *, fresh):
        source, output = bench.home / f"vendors-{scale}.xlsx", bench.home / f"checked-{scale}.{ending}"
        rows = [[(n, "00000"), f"package-{n}", (n / 100, "0.00"), date(2026, 1, 2)] for n in range(1000 * scale)]
        source.write_bytes(workbook(["id", "Package", "Version", "Checked"], *rows))

        def run():
            bench.gemini.requests.clear()
            if fresh:
                output.unlink(missing_ok=True)
                output.with_name(f"{output.name}.jsonl").unlink(missing_ok=True)
            bench.run([*ASK, "--no-stdin", "--batch", source, "-o", output, "Is {Package} {Version} maintained?"])

        return run

    for ending, name in (("csv", "CSV"), ("xlsx", "workbook")):
        yield f"Batch of 1,000 rows, workbook to {name}", partial(batch, ending=ending, fresh=True)
        yield f"Rerun of that {name}, finished", partial(batch, ending=ending, fresh=False)
