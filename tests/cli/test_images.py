import base64
import json
from pathlib import Path

import pytest

from tests.conftest import ask_json, cli, stored_bytes

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR private-pixels"
PDF = b"%PDF-1.7\r1%\r2%\n\xff\0"


def sent_files(request):
    """Return the bytes of each attachment in the request, by its MIME type."""
    files = {}
    for turn in request.json["contents"]:
        for part in turn["parts"]:
            if inline := part.get("inlineData"):
                mime_type = inline.get("mimeType") or inline["mime_type"]
                files[mime_type] = base64.urlsafe_b64decode(inline["data"])
    return files


def test_files_and_stdin_are_typed_by_their_bytes_and_sent_whole(gemini):
    Path("shot.txt").write_bytes(PNG)
    Path("notes.png").write_text("only text")
    result = cli("ask", "-f", "shot.txt", "-f", "notes.png", "why?", stdin=PDF)
    assert sent_files(gemini.searches[0]) == {"image/png": PNG, "application/pdf": PDF}
    assert "Using 1 line from notes.png as context." in result.stderr
    assert "Attaching shot.txt and stdin; secrets in an image or PDF cannot be masked." in result.stderr


def test_the_history_keeps_only_the_name_and_a_follow_up_says_so(gemini, home):
    (home / "error.png").write_bytes(PNG)
    ask_json("-f", home / "error.png", "why?")
    assert json.loads(cli("history", "show", "--json").stdout)[0]["attachments"] == ["error.png"]
    assert b"private-pixels" not in stored_bytes()
    assert "error.png is no longer attached" in cli("ask", "-c", "more").stderr
    assert sent_files(gemini.searches[-1]) == {}
    assert b"error.png" in gemini.searches[-1].body
    assert "no longer" not in cli("ask", "-c", "-f", home / "error.png", "again").stderr


def test_more_than_20_mb_in_all_is_refused(gemini):
    for name in ("a.png", "b.png"):
        Path(name).write_bytes(PNG + bytes(11 << 20))
    result = cli("ask", "-f", "*.png", "why?")
    assert result.exit_code == 2
    assert "larger than 20 MB" in result.stderr
    assert gemini.requests == []


def test_route_takes_them_too():
    assert json.loads(cli("route", "--json", "latest Node", stdin=PNG).stdout)["model"] == "flash"


def test_an_engine_that_cannot_take_them_says_so():
    assert "cannot honour images and PDFs" in cli("ask", "--dry-run", "--engine", "browser", "q", stdin=PNG).stderr


@pytest.mark.parametrize(
    ("mime_type", "data"),
    [("image/avif", b"\0\0\0\x1cftypavif\0\0"), ("image/bmp", b"BM:\0\0\0\0\0\0\0"), ("image/tiff", b"II*\0\x08\0")],
)
def test_avif_bmp_and_tiff_are_attached(gemini, mime_type, data):
    Path("picture").write_bytes(data)
    ask_json("-f", "picture", "why?")
    assert sent_files(gemini.searches[0]) == {mime_type: data}
