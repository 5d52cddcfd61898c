import random

from ask_google.render.terminal.wrapping import Piece, line_width, wrap


def texts(lines):
    return ["".join(segment.text for segment in line) for line in lines]


def random_piece(choices):
    if choices.random() < 0.2:
        return Piece("`a b c`", unbreakable=True)
    return Piece("".join(choices.choices(["word", "東京都", " ", "  ", "\n", "e\u0301", "."], k=8)))


def test_any_text_fits_loses_nothing_and_keeps_whole_pieces_whole():
    choices = random.Random(1)
    for _ in range(300):
        width = choices.randint(8, 30)
        pieces = [random_piece(choices) for _ in range(6)]
        lines = wrap(pieces, width)
        written = "".join(piece.text for piece in pieces)
        rendered = "\n".join(texts(lines))
        assert max(map(line_width, lines)) <= width
        assert "".join(rendered.split()) == "".join(written.split())
        assert rendered.count("`a b c`") == written.count("`a b c`")
        assert " \n" not in rendered + "\n"


def test_text_goes_on_where_the_terminal_wrapped_a_wide_piece():
    pieces = [Piece("Run "), Piece("x" * 12, unbreakable=True), Piece(", and then wait")]
    assert texts(wrap(pieces, 10)) == ["Run", "x" * 12 + ", and", "then wait"]
