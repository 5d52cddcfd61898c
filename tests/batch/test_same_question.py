"""Where a template gives several rows the same question, it is asked once."""

import pytest

from tests.batch.batching import BOOK, OUT, TABLE, SavedTable, asked, batch, column, echo, records, typed
from tests.fakes.gemini import failure, grounded

CONTACTS = "id,Company\n" + "".join(f"{number},{company}\n" for number, company in enumerate(["Acme", "Bolt"] * 5))


def test_ten_contacts_at_two_companies_cost_two_requests(gemini):
    gemini.will(echo)
    preview = batch(CONTACTS, "--dry-run", "{Company}")
    assert "8 rows have the same question as another" in preview.stderr
    assert "2 questions would be asked" in preview.stdout

    result = batch(CONTACTS, "{Company}")
    assert asked(gemini) == ["Acme", "Bolt"]
    assert "10 answered, 0 failed, 0 left · 2 searches" in result.stderr
    lines = sorted(records(result.stdout), key=lambda record: record["row"])
    assert [record["id"] for record in lines] == [str(number) for number in range(10)]
    assert [record["text"] for record in lines] == ["About Acme.", "About Bolt."] * 5
    assert sum(record["usage"]["searches"] for record in lines) == 2


def test_a_limit_counts_questions_and_a_later_row_shares_the_stored_answer(gemini):
    gemini.will(echo)
    batch(CONTACTS, "-o", TABLE, "--limit", 1, "{Company}")
    assert column("answer") == ["About Acme.[1]", ""] * 5
    batch(CONTACTS + "10,Acme\n", "-o", TABLE, "{Company}")
    assert column("answer")[-2:] == ["About Bolt.[1]", "About Acme.[1]"]
    assert asked(gemini) == ["Acme", "Bolt"]


def test_clearing_one_of_the_rows_that_share_an_answer_leaves_the_others_theirs(gemini):
    text = "Company\nAcme\n"
    gemini.will(grounded("Old."), grounded("New."))
    batch(text, "-o", TABLE, "{Company}")
    table = SavedTable(TABLE)
    table.save([*table.rows(), {"Company": "Acme"}, {"Company": "Acme"}])
    batch(text, "-o", TABLE, "{Company}")
    first, second, third = table.rows()
    table.save([first | {"answer": ""}, {"Company": "Bolt", "answer": "Mine."}, second, third])
    batch(text, "-o", TABLE, "{Company}")
    assert table.column("answer") == ["New.[1]", "Mine.", "Old.[1]", "Old.[1]"]


def test_a_failed_extraction_is_shared_and_repeated_once(gemini):
    options = ["id,Company\n1,Acme\n2,Acme\n", "-o", OUT, "--schema", "staff int", "{Company}"]
    gemini.will(grounded("It is 9."), failure(409))
    assert "Rows 2 and 3 failed" in batch(*options).stderr
    gemini.will(typed({"staff": 9}))
    assert batch(*options).exit_code == 0
    assert [record["data"] for record in records()] == [{"staff": 9}] * 2
    assert len(gemini.requests) == 3


@pytest.mark.parametrize("path", [TABLE, BOOK], ids=str)
@pytest.mark.parametrize("limits", [[9], [0, 9]])
def test_a_cleared_row_gets_a_new_answer_rather_than_its_neighbours(gemini, path, limits):
    text = "Company\nAcme\nAcme\nAcme\n"
    gemini.will(grounded("Old."), grounded("New."))
    batch(text, "-o", path, "{Company}")
    table = SavedTable(path)
    first, second, _deleted = table.rows()
    table.save([first | {"answer": ""}, second])
    for limit in [*limits, 9]:
        batch(text, "-o", path, "--limit", limit, "{Company}")
    assert table.column("answer") == ["New.[1]", "Old.[1]"]
    assert len(gemini.requests) == 2
