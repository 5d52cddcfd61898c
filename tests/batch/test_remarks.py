"""A written answer that the user has added to is still an answer to the question that was asked."""

import pytest

from tests.batch.batching import BOOK, TABLE, SavedTable, batch, echo, searched

VENDORS = "Vendor\nAcme\nBolt\n"
MARK = "Out of date: these values answer “Who owns Acme?”. Clear them to ask again."


@pytest.fixture(params=[TABLE, BOOK], ids=str)
def table(request, gemini):
    gemini.will(echo)
    table = SavedTable(request.param)
    run(table)
    return table


def run(table, text=VENDORS):
    result = batch(text, "-o", table.path, "-j", 1, "Who owns {Vendor}?")
    assert result.exit_code == 0
    return result


def change_first_row(table, **cells):
    first, *others = table.rows()
    table.save([first | cells, *others])


@pytest.mark.parametrize("pattern", ["{} Call them.", "Checked:\n{}"])
@pytest.mark.parametrize("runs_in_between", [False, True])
def test_a_renamed_row_is_marked_and_keeps_the_remark(gemini, table, pattern, runs_in_between):
    text = pattern.format(table.column("answer")[0])
    change_first_row(table, answer=text)
    if runs_in_between:
        run(table)
    change_first_row(table, Vendor="Apex")
    for _ in range(2):
        run(table)
        assert table.column(table.status) == [MARK, ""]
        assert table.column("sources" if table.path == TABLE else "answer source")[0] == "out of date"
    change_first_row(table, Vendor="Acme")
    run(table)
    assert table.column(table.status) == ["", ""]
    assert "out of date" not in table.rows()[0].values()
    assert table.column("answer")[0] == text
    assert len(searched(gemini)) == 2


def test_the_same_correction_in_the_input_waits_until_the_remark_is_cleared(gemini, table):
    text = table.column("answer")[0] + " Call them."
    change_first_row(table, Vendor="Apex", answer=text)
    corrected = "Vendor\nApex\nBolt\nCora\n"
    for _ in range(2):
        assert "no longer has" not in run(table, corrected).stderr
        assert table.column(table.status) == [MARK, "", ""]
        assert table.column("answer")[0] == text
    change_first_row(table, answer="")
    run(table, corrected)
    assert searched(gemini)[2:] == ["Who owns Cora?", "Who owns Apex?"]
    assert table.column("Vendor") == ["Apex", "Bolt", "Cora"]
    assert table.column(table.status) == ["", "", ""]


def test_an_answer_in_the_users_own_words_is_not_marked(table):
    change_first_row(table, Vendor="Apex", answer="The family")
    run(table)
    assert table.column(table.status) == ["", ""]
    assert table.column("answer")[0] == "The family"
