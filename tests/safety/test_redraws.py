import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.answering.cleaning import Cleaner
from ask_google.safety.redraws import Screen, without_redraws
from ask_google.safety.scrubbing import Scrubber


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("start\n10%\r50%\r100%\nend", "start\n100%\nend"),
        ("\r 1%|▏ | 1/99 [?it/s]\r 9%|█ | 9/99 [2s/it]", " 9%|█ | 9/99 [2s/it]"),
        ("\rGot 1%\rGot 2%", "Got 2%"),
        ("Receiving: 50% (1/2)\rReceiving: 100% (2/2), done.\r\n", "Receiving: 100% (2/2), done.\n"),
        ("frame=1 fps=30\rframe=2 fps=29\r\nend", "frame=2 fps=29\nend"),
        ("Building [=> ] 1/9: libc\r\x1b[KCompiling libc\n", "\x1b[KCompiling libc\n"),
        ("50%\r    \r60%\r    \r\n", "60%\n"),
        ("|\r/\r-\n", "-\n"),
        ("10%\r20%\rerror: disk full\r30%\n", "20%\nerror: disk full\n30%\n"),
    ],
)
def test_a_redrawn_line_keeps_its_last_frame(written, left):
    assert without_redraws(written) == left


@pytest.mark.parametrize("line_end", ["\r\n", "\r\r\n", "\r"])
def test_line_ends_lose_nothing(line_end):
    lines = ["step 1", "step 2", "", "a,5%", "a,6%", ""]
    assert without_redraws(line_end.join(lines)) == "\n".join(lines)


def test_mac_lines_that_were_pasted_among_others_are_kept():
    assert without_redraws("log:\nfirst\rsecond\r1,2\r3,4\n") == "log:\nfirst\nsecond\n1,2\n3,4\n"


@given(st.lists(st.lists(st.sampled_from(["\r", "\n", "5%", "a", "b", " "])).map("".join), max_size=5))
def test_the_result_and_its_limit_do_not_depend_on_how_the_text_arrives(pieces):
    def closed(limit):
        screen = Screen(limit)
        for piece in pieces:
            screen.write(piece)
        return screen.close()

    cleaned = without_redraws("".join(pieces))
    assert "\r" not in cleaned
    assert closed(len(cleaned)) == cleaned
    assert closed(len(cleaned) - 1) is None


def test_memory_does_not_grow_with_the_frames():
    screen = Screen(1000)
    tracemalloc.start()
    for n in range(2000):
        screen.write(f"{n // 20}% {'.' * 500}\r")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    screen.write("100%\n")
    assert screen.close() == "100%\n"
    assert peak_bytes < 50_000


def test_every_interface_drops_frames_before_the_limit_applies():
    log = "Fetching 1%\r" * 100_000 + "Fetching 2%\nfailed"
    assert Cleaner(Scrubber(), mask=True).context(log) == "Fetching 2%\nfailed"
