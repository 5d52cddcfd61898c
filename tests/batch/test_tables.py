"""A CSV or TSV table: its columns and cells, and making it again."""

import codecs
import hashlib
import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from tests.batch.batching import JOURNAL, OUT, TABLE, asked, batch, column, echo, records, table, workbook
from tests.conftest import eventually, spawn
from tests.fakes.gemini import extracted, failure, grounded, ungrounded
from tests.fakes.server import HANG, Reply

PACKAGES = "id,Package\n007,rich\n1.10,typer\n"
ASK = ["-o", TABLE, "-j", 1, "{Package}"]
SOURCE = "[1] nodejs.org https://nodejs.org/en"


def test_a_table_keeps_its_rows_columns_and_separator(gemini):
    gemini.will(echo, failure(409))
    text = 'id;Package;Answer;error\n007; rich ;=1+1;"a;\nb"\n8;;x\n1.10;typer;é;\n'
    assert batch(text, *ASK).exit_code == 1
    assert TABLE.read_bytes().startswith(
        codecs.BOM_UTF8
        + b"id;Package;Answer;error;answer_2;sources;grounding_status;warnings;error_2;asked_on;row_key\r\n"
        b'007; rich ;=1+1;"a;\nb";About rich.[1];' + SOURCE.encode() + b";grounded;;;20"
    )
    _, skipped, failed = table(separator=";")
    assert skipped["warnings"] == "Skipped: `Package` is empty."
    assert failed["error_2"].startswith("[API_ERROR] Gemini rejected")
    assert failed["Answer"] == "é"


@pytest.mark.parametrize(
    ("text", "output", "start"),
    [
        ("id\tPackage\n1\trich", "out.csv", "id,Package,answer,"),
        (PACKAGES, "OUT.TSV", "id\tPackage\tanswer\t"),
        ('{"Package": "rich"}\n{"Package": "typer", "v": 1}', "out.csv", "Package,v,answer,"),
    ],
)
def test_the_name_decides_between_csv_and_tsv(gemini, text, output, start):
    batch(text, "-o", output, "{Package}")
    assert Path(output).read_text(encoding="utf-8-sig").startswith(start)


def test_text_from_a_workbook_stays_text(gemini):
    cells = ["@angular/core", "+44 20 7946 0000", (-0.05, "0%"), "@SUM(1)", "-2+cmd|x", "equals"]
    edit = dict.fromkeys(
        ["xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"], lambda xml: xml.replace(b"equals", b"=1")
    )
    batch(workbook(["Package"], *([cell] for cell in cells), edit=edit), *ASK, name="in.xlsx")
    assert column("Package") == ["@angular/core", "+44 20 7946 0000", "-5%", "'@SUM(1)", "'-2+cmd|x", "'=1"]


def test_each_field_has_a_column_and_its_sources_and_none_is_a_formula(gemini):
    quote = "It is 24, at -5.5."
    data = {
        "latest": "24",
        "change": -5.5,
        "lts": True,
        "error": None,
        "a": "=1+1",
        "b": "-1+1",
        "c": " @x",
        "d": "-5%",
    }
    gemini.will(grounded(quote), extracted(data, latest=quote, lts=quote))
    batch("Package\nnode\n", *ASK, "--schema", "latest, change float, lts bool, error, a, b, c, d")
    [row] = table()
    assert list(row)[:5] == ["Package", "latest", "latest_sources", "change", "change_sources"]
    assert list(row)[-6:] == ["sources", "grounding_status", "warnings", "error", "asked_on", "row_key"]
    expected = {"latest": "24", "latest_sources": SOURCE, "change": "-5.5", "lts": "true", "error_2": ""}
    expected |= {"error_sources": "", "a": "'=1+1", "b": "'-1+1", "c": "' @x", "d": "-5%"}
    assert {name: row[name] for name in expected} == expected
    assert row["lts_sources"] == "[1] (derived) nodejs.org https://nodejs.org/en"
    assert row["sources"] == SOURCE


def test_a_table_written_without_derived_labels_gains_them_and_asks_nothing(gemini):
    gemini.will(grounded("It is an LTS."), extracted({"lts": True}, lts="It is an LTS."))
    batch("Package\nnode\n", *ASK, "--schema", "lts bool")
    labelled = TABLE.read_bytes()
    TABLE.write_bytes(labelled.replace(b"(derived) ", b""))
    new, old = (hashlib.sha256(data).hexdigest().encode() for data in (labelled, TABLE.read_bytes()))
    assert new in JOURNAL.read_bytes()
    JOURNAL.write_bytes(JOURNAL.read_bytes().replace(new, old))
    assert batch("Package\nnode\n", *ASK, "--schema", "lts bool").exit_code == 0
    assert TABLE.read_bytes() == labelled
    assert len(gemini.requests) == 2


def test_a_long_answer_is_cut_to_fit_a_cell_and_stays_whole_in_the_journal(gemini):
    text = "-😀 " + "😀 " * 12_000 + "end"
    gemini.will(grounded(text))
    batch("Package\nrich\n", *ASK)
    [cell] = column("answer")
    assert 32_760 < len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert cell.startswith("'-😀")
    assert cell.endswith("the rest is in the .jsonl file]")
    assert text in JOURNAL.read_text(encoding="utf-8")


def test_prose_outlives_a_failed_extraction_until_a_rerun_does_better(gemini):
    def run(*replies):
        for output in (TABLE, OUT):
            gemini.will(*replies)
            yield batch("Package\nnode\n", "-o", output, "{Package}", "--schema", "lts int").exit_code

    for replies in ([grounded("It is 24."), ungrounded("not JSON")], [failure(409)]):
        assert list(run(*replies)) == [1, 1]
        assert column("error")[0].endswith("The answer was: It is 24.[1]")
        assert [record["text"] for record in records() if record["error"]] == ["It is 24."]
    assert list(run(extracted({"lts": 24}))) == [0, 0]
    assert column("lts") == ["24"]
    assert [record["data"] for record in records()] == [{"lts": 24}]


def test_a_schema_file_is_read_once_and_its_lists_are_json(gemini):
    schema = Path("schema.json")
    schema.write_text('{"type": "object", "properties": {"a/b": {"type": "array", "items": {"type": "string"}}}}')

    def searching(request):
        schema.write_text("broken now!")
        return grounded("It is é.")

    gemini.will(*[searching, extracted({"a/b": ["é"]}, **{"a~1b/0": "It is é."})] * 2)
    assert batch(PACKAGES, *ASK, "--schema", schema).exit_code == 0
    assert column("a/b") == ['["é"]'] * 2
    assert column("a/b_sources") == [SOURCE] * 2


@pytest.mark.parametrize("is_deleted", [False, True])
def test_no_answer_is_lost_when_the_run_is_killed(gemini, is_deleted):
    Path("in.csv").write_text(PACKAGES)
    gemini.will(echo, Reply([HANG]), echo)
    with spawn("ask", "-m", "flash", "--batch", "in.csv", *ASK) as process:
        eventually(lambda: len(gemini.searches) == 2)
        process.kill()
    assert column("error") == ["Not asked yet."] * 2
    if is_deleted:
        TABLE.unlink()
    assert batch(PACKAGES, *ASK).exit_code == 0
    assert column("answer") == ["About rich.[1]", "About typer.[1]"]
    assert asked(gemini) == ["rich", "typer", "typer"]


def test_a_finished_rerun_removes_what_a_kill_during_a_write_left_behind(gemini):
    batch(PACKAGES, *ASK)
    for path in (TABLE, JOURNAL):
        Path(f".{path}.ask-google-1a2b3c4d").write_text("half")
    batch(PACKAGES, *ASK)
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv", "out.csv.jsonl"]


def test_a_batch_that_stops_early_still_writes_its_table(gemini):
    gemini.will(echo, failure(403))
    assert batch(PACKAGES + "9,mcp\n", *ASK).exit_code == 3
    assert [error[:12] for error in column("error")] == ["", "[AUTH_ERROR]", "Not asked ye"]


def test_the_users_own_cells_keep_every_digit(gemini):
    cells = [(512714.28, '#,##0 "€"'), (7, "000"), (1.1, "0.00"), (0.1234, "0%"), (date(2026, 3, 4), "mmm-yy")]
    batch(workbook(["Package"], *([cell] for cell in cells)), *ASK, name="in.xlsx")
    assert column("Package") == ["512714.28", "007", "1.10", "0.1234", "2026-03-04"]
    assert asked(gemini) == ["007", "1.10", "12%", "512,714 €", "Mar-26"]


def test_a_table_has_the_local_date_of_each_answer(gemini):
    batch(PACKAGES, *ASK, "--limit", 1)
    JOURNAL.write_bytes(re.sub(rb'("asked_at": ")[^"]+', rb"\g<1>2026-03-04T12:00:00Z", JOURNAL.read_bytes()))
    batch(PACKAGES, *ASK, "--limit", 0)
    assert column("asked_on") == [str(datetime(2026, 3, 4, 12, tzinfo=UTC).astimezone().date()), ""]


def test_a_table_that_was_renamed_is_made_again_and_deleting_both_files_starts_again(gemini):
    batch(PACKAGES, *ASK)
    sent = TABLE.rename("sent.csv")
    assert "out.csv is made again" in batch(PACKAGES, *ASK).stderr
    assert TABLE.read_bytes() == sent.read_bytes()
    assert len(gemini.requests) == 2
    TABLE.unlink()
    JOURNAL.unlink()
    assert "\n2 answered" in batch(PACKAGES, *ASK, "--since", "7d").stderr


def test_a_table_without_its_journal_is_left_alone(gemini):
    TABLE.write_text("my,data\n")
    assert "no batch's out.csv.jsonl is beside it" in batch(PACKAGES, *ASK).stderr
    assert TABLE.read_text() == "my,data\n"
    assert not JOURNAL.exists()
