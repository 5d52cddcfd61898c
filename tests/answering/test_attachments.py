import base64
from pathlib import Path

import pytest

from ask_google import Attachment, Client, InputError, Turn, ask
from ask_google.answering.attachments import attachment_type
from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline
from ask_google.render.previews import preview_object, preview_text
from tests.conftest import cli
from tests.fakes.gemini import grounded, ungrounded

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.7\n"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\xff\xd8\xff\xe0", "image/jpeg"),
        (b"GIF89a", "image/gif"),
        (b"RIFF\n\0\0\0WEBP", "image/webp"),
        (b"\0\0\0\x18ftypheic", "image/heic"),
        (b"\0\0\0\x1cftypavif", "image/avif"),
        (b"BM6\0\0\0\0\0\0\0", "image/bmp"),
        (b"II*\0", "image/tiff"),
        (b"MM\0*", "image/tiff"),
        (b"\0\0\0\x18ftypisom", None),
        (b"<svg>", None),
    ],
)
def test_types_come_from_the_bytes(data, expected):
    assert attachment_type(data) == expected


def test_an_image_goes_inline_to_flash_and_is_not_hedged(gemini, env, home):
    env(ASK_GOOGLE_HEDGE_MS=20, ASK_GOOGLE_ROUTER_MODE="model")
    gemini.will(grounded().after(0.3))
    (home / "error.jpg").write_bytes(PNG)
    ask("latest version?", attachments=[home / "error.jpg"])
    (request,) = gemini.requests
    image, text = request.json["contents"][0]["parts"]
    assert gemini.models == ["gemini-3.8-flash"]
    assert "image/png" in image["inlineData"].values()
    assert base64.urlsafe_b64decode(image["inlineData"]["data"]) == PNG
    assert text == {"text": "Attached, as material to examine: error.jpg\n\nlatest version?"}


@pytest.mark.parametrize(("data", "requests"), [(PNG, 2), (PDF, 1)], ids=["image", "pdf"])
def test_a_pdf_is_not_sent_twice_for_sources(gemini, data, requests):
    gemini.will(ungrounded())
    ask("q", attachments=[Attachment("a", data)])
    assert len(gemini.searches) == requests


@pytest.mark.parametrize(
    ("attachments", "words"),
    [
        ([Attachment("a.png", b"text")], "a.png is not a PDF"),
        ([Attachment("a.psd", b"8BPS\0")], r"does not take \(Photoshop\)"),
        ([Attachment("a", PDF + bytes(11 << 20))] * 2, "20 MB in all"),
        ([Path("missing.png")], "cannot be read"),
    ],
)
def test_what_cannot_be_attached_is_refused(gemini, attachments, words):
    with pytest.raises(InputError, match=words):
        ask("q", attachments=attachments)
    assert gemini.requests == []


def test_a_preview_shows_name_type_and_size_and_what_is_no_longer_attached():
    earlier = [Turn("user", "first", attachments=("old.png",)), Turn("model", "Yes.")]
    preview = Client().preview("q", attachments=[Attachment("spec.pdf", PDF)], earlier=earlier)
    first, _, last = preview_object(preview)["messages"]
    assert first["text"] == "(No longer attached: old.png)\n\nfirst"
    assert last["attachments"] == [{"name": "spec.pdf", "type": "application/pdf", "bytes": 9}]
    assert "(spec.pdf: application/pdf, 9 bytes)" in preview_text(preview)


def test_the_likely_cost_grows_with_the_context():
    pipeline = Pipeline(Settings())

    def cost(**options):
        return pipeline.likely_cost(pipeline.intake.question("q", options))

    assert 0.04 < cost() < cost(context="word " * 100_000) < 1
    assert cost(model="gemini-unheard-of") is None


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\xef\xbb\xbf" + PDF, "Attaching a"),
        (b"\r\n" * 20 + PDF, "Attaching a"),
        (b"It begins with %PDF-1.7", "Using 1 line"),
        (b"BMW makes cars", "Using 1 line"),
        (b"BM6\0\0\0\0\0\0\0", "Attaching a"),
        (b"\0\0\x01\0\x01\0", "does not take (ICO)"),
    ],
    ids=range(6),
)
def test_a_file_is_known_by_how_it_begins(gemini, data, words):
    Path("a").write_bytes(data)
    assert words in cli("ask", "--dry-run", "--no-stdin", "-f", "a", "q").stderr
