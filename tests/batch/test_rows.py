"""Reading lines, CSV, TSV and JSON Lines as the input of a batch."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.batch.input.rows import read_batch
from ask_google.errors import InputError
from tests.batch.batching import workbook

ROWS = [("007", "Zürich, or Bern?"), ("1.10", 'Two\n"lines"')]
CSV = 'id,question\n007,"Zürich, or Bern?"\n1.10,"Two\n""lines"""\n'


def ids_and_questions(data, name, encoding=None):
    return [(row.id, row.question) for row in read_batch(data, name, encoding).rows]


def filled_in(template, text, name="in.csv"):
    return [row.question for row in read_batch(text.encode(), name, template=template).rows]


@pytest.mark.parametrize("name", ["in.csv", "stdin"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        f"```csv\n{CSV}```\n".replace(" ", "\xa0"),
        'sep=;\n ID ; Question \n007;Zürich, or Bern?\n;\n\n1.10; "Two\n""lines""" \n',
        'Questions\n\nnote\tQUESTION\tid\nx\tZürich, or Bern?\t007\n\t"Two\n""lines"""\t1.10\t\n',
        "Questions,\n,\n" + CSV + ",\n",
        '{"id": "007", "Question": "Zürich, or Bern?"}\n\n{"id": 1.10, "question": "Two\\n\\"lines\\""}',
    ],
)
def test_files_as_people_save_them(text, encoding, name):
    assert ids_and_questions(text.encode(encoding), name) == ROWS


@pytest.mark.parametrize(
    ("name", "text", "questions"),
    [
        ("in.txt", 'a, b?\n\n "c" d \n', ["a, b?", '"c" d']),
        ("in.txt", "Which is it?\nquestion\n", ["Which is it?", "question"]),
        ("in.txt", "latest node\nquestion, answer or both?", ["latest node", "question, answer or both?"]),
        ("in.csv", "question\na\nquestion\nb\n", ["a", "b"]),
        ("in.csv", 'question\na, b?\n"c, d?"\n', ["a, b?", "c, d?"]),
        ("in.tsv", 'question\tnote\n"Exit code 137" in Docker?\tx\n', ['"Exit code 137" in Docker?']),
        ("in.tsv", 'question\n"Left open\nthe "next" row\n', ['"Left open', 'the "next" row']),
        ("in.csv", 'note,question\nx,"Exit code 137" in Docker?\n', ['"Exit code 137" in Docker?']),
        ("stdin", "size of Paris, France\nsize of Rome, Italy", ["size of Paris, France", "size of Rome, Italy"]),
        ("stdin", "1,000 USD in EUR\n2,000 USD in JPY", ["1,000 USD in EUR", "2,000 USD in JPY"]),
    ],
)
def test_one_question_a_line(name, text, questions):
    assert ids_and_questions(text.encode(), name) == [(None, question) for question in questions]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("in.csv", CSV.encode("cp1252"), "--encoding"),
        ("in.csv", CSV.encode("utf-16-le").replace(b"\xfc", b"u"), "UTF-16 without a BOM"),
        ("in.xlsx", b"PK\x03\x04\x00\x00\xff\xfe", "CSV UTF-8"),
        ("in.csv", b"a?\nb?", "no `question` column"),
        ("stdin", b"id,prompt\n1,a?", "no `question` column"),
        ("stdin", b"Row ID,Prompt\n1,a?", "no `question` column; it begins 'Row ID,Prompt'"),
        ("stdin", b"Export\n\nRow ID, Prompt\n1, a, or b?", "no `question` column"),
        ("stdin", b"Vendor name\tWhat to ask\nAcme\ta?", "no `question` column"),
        ("in.jsonl", b"".join(b'{"question": "a", "%d": 1}\n' % n for n in range(5000)), "20,000,000 cells"),
        ("in.csv", b"id,question\n1,a, or b?", "Line 2 of in.csv has 3 cells"),
        ("in.csv", b'id,question\n1,"a?\n2,b?', "quote on line 2"),
        ("in.csv", b"question,Question\na,b", "more than one"),
        ("in.jsonl", b'{"question": "a"}\n{"question"', "Line 2"),
        ("stdin", b'[{"question": "a"}]', "one object on each line"),
        ("in.txt", b"\n", "no questions"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_an_ambiguous_file_names_the_cause(name, data, cause):
    with pytest.raises(InputError) as raised:
        read_batch(data, name, None)
    assert cause in f"{raised.value.message} {raised.value.hint}"


def test_a_named_code_page():
    assert ids_and_questions(CSV.encode("cp1252"), "in.csv", "cp1252") == ROWS


@given(st.lists(st.text('a ",;\t\n', max_size=6), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_cells_are_read_as_a_csv_writer_wrote_them(notes, separator):
    rows = [["q", note] for note in notes]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["question", "note"], *rows])
    assert read_batch(text.getvalue().encode(), "in.csv").table.rows == rows


@pytest.mark.parametrize(
    ("template", "text", "questions"),
    [
        ("Is {Package} {Version} out?", "Package;Version\nrich;1.10\n", ["Is rich 1.10 out?"]),
        ("{ package name }", "Vendors\n\nid,Package  Name \n1,rich\n", ["rich"]),
        ("{Package}", "Package\nPackage,Version\nrich,1\n", ["rich"]),
        ("{Vendor}", "Vendor\nAcme, Inc.\nVendor, Ltd\n", ["Acme, Inc.", "Vendor, Ltd"]),
        ("{name} or {Name}", "Name,name\nupper,lower\n", ["lower or upper"]),
        ('{{"a": {A}}} and {} and }', "A,B\n1,2\n", ['{"a": 1} and {} and }']),
        ("{A} {B}", "A,B\n{B} {{ \\1,{A}\n", ["{B} {{ \\1 {A}"]),
        ("{a.b} {0} {x!r:5}", "a.b,0,x!r:5\n1,2,3\n", ["1 2 3"]),
        ("Is {line} kept?", "rich\nAcme, Inc.\n", ["Is rich kept?", "Is Acme, Inc. kept?"]),
        ("{v} {ok} {tags}", '{"v": 1.10, "ok": true, "tags": ["é", 1.5]}', ['1.10 true ["é", 1.5]']),
    ],
)
def test_a_template_is_filled_in_from_each_row(template, text, questions):
    assert filled_in(template, text) == questions


@pytest.mark.parametrize(
    ("template", "text", "cause"),
    [
        ("{Pakage}", "Vendors\nRow ID;Package\n1;rich\n", "no column `Pakage`. Its columns are `Row ID`, `Package`."),
        ("{A} {C}", "A,B\n1,2\n", "no column `C`. Its columns are `A`, `B`."),
        ("{c}", '{"a": 1}\n{"b": 2}', "Its columns are `a`, `b`."),
        ('{A} as {"a": 1}', "A,B\n1,2\n", "write {{ or }}"),
        ("{NAME}", "Name,name\n1,2\n", "more than one column for {NAME}: `Name`, `name`."),
        ("Is it out?", "A,B\n1,2\n", "every row would ask the same. in.csv has `A`, `B`."),
        ("{A}", "A,B\n", "no questions"),
    ],
)
def test_a_template_that_does_not_fit_names_the_cause(template, text, cause):
    with pytest.raises(InputError) as raised:
        filled_in(template, text)
    assert cause in f"{raised.value.message} {raised.value.hint}"


def test_a_missing_or_null_json_field_is_an_empty_cell():
    rows = read_batch(b'{"a": 0}\n{"a": null}\n{"b": 1}', "in.jsonl", template="{a}").rows
    assert [row.skip_reason for row in rows] == [None, "`a` is empty", "`a` is empty"]


@pytest.mark.parametrize(
    ("name", "data", "numbers"),
    [
        ("in.csv", b'Title\n\nid,question\n1,"two\nlines"\n,\n2,b\nid,question\n3,c', [4, 6, 8]),
        ("in.csv", b"sep=;\r\nid;question\r\n1;a\r\n", [2]),
        ("in.txt", b"\na?\n\nb?", [2, 4]),
        ("in.jsonl", b'{"question": "a"}\n\n{"question": "b"}', [1, 3]),
        ("in.xlsx", workbook([], [], ["Title"], ["id", "question"], [1, "a"], [], [], [2, "b"]), [5, 8]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_each_row_knows_the_number_that_a_spreadsheet_shows(name, data, numbers):
    rows = read_batch(data, name).rows
    assert [row.sheet_row for row in rows] == numbers
    assert [row.number for row in rows] == list(range(1, len(numbers) + 1))
