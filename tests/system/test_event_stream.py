import asyncio
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from ask_google.system.event_stream import normalized_events

LINES = ["\ufeff: hello", "", "event: message", "id: 1", "retry:5", "data:{", ": mid", 'data:  "é": 1}', "id", ""]
LINES += ["data:", "", "{", '  "error": {', '    "id": "data:x"', "  }", "}"]
EXPECTED = ['data: {\ndata:  "é": 1}', '{\n  "error": {\n    "id": "data:x"\n  }\n}']


def rewritten(chunks):
    async def source():
        for chunk in chunks:
            yield chunk

    async def read():
        return b"".join([chunk async for chunk in normalized_events(source())])

    return asyncio.run(read()).decode()


@given(st.sampled_from(["\n", "\r", "\r\n"]), st.lists(st.integers(0, 200), max_size=60))
def test_only_data_and_bare_json_remain_wherever_chunks_split(line_end, cuts):
    stream = line_end.join(LINES).encode()
    text = rewritten(stream[start:end] for start, end in pairwise([0, *sorted(cuts), len(stream)]))
    assert [block.strip("\n") for block in text.split("\n\n") if block.strip()] == EXPECTED


def test_a_split_crlf_is_one_line_end():
    assert rewritten([b"data:a\r", b"", b"\n", b"data:b\r", b"\n", b"\n"]) == "data: a\ndata: b\n\n"
