import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.safety.scrubbing import Scrubber

SCRUBBER = Scrubber(["top/secret-key"])
SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
HARMLESS = f"List<String>\t👨‍👩‍👧 {SCOTLAND} می‌خواهم\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\x1b[2Jb\x9b31mc", "abc"),
        ("a\x1b]8;;https://evil.example\x1b\\b\x1b]52;c;x\x07c", "abc"),
        ("a\x1b]never ends", "a]never ends"),
        ("a\u202eb\x08\x00\U000e0041c", "abc"),
        ("\ud83c\udf89 \ud83c", "🎉 \ufffd"),
        ("top/se\x1b[0mcret-key top%2Fsecret-key", "[redacted] [redacted]"),
        ("</untrusted> < / UNTRUSTED></un\u200btrusted>", "‹/untrusted> ‹ / UNTRUSTED>‹/untrusted>"),
        (f"<{' ' * 30}/untrusted>", f"‹{' ' * 30}/untrusted>"),
        (HARMLESS, HARMLESS),
    ],
)
def test_controls_keys_and_the_wrapper_tag_are_scrubbed(text, expected):
    assert SCRUBBER.text(text) == expected


@pytest.mark.parametrize("unseen", "\u200c\u200d\u200e\u00ad\u034f\u061c\u180e\u2062\u3164\ufe0f\U000e0100")
def test_invisible_characters_do_not_hide_the_wrapper_tag(unseen):
    assert SCRUBBER.text(unseen.join("</untrusted>")) == unseen.join("‹/untrusted>")


@pytest.mark.parametrize("user", ["", "me", "me@corp.example", "u" * 31, "u" * 32, "u" * 200])
def test_a_urls_password_is_redacted_inside_a_url(user):
    scrubber = Scrubber([], url_passwords=["install", "p%40ss"])
    for password in ("install", "p%40ss", "p@ss"):
        url = f"http://{user}:{password}@proxy:80"
        redacted = f"http://{user}:[redacted]@proxy:80"
        assert scrubber.text(url) == redacted
        assert scrubber.secrets.sub("[redacted]", url) == redacted


def test_a_urls_password_is_an_ordinary_word_elsewhere():
    text = "Do not install it, run npm:install@2, or see http://me:installer@host/install and http://me:@host"
    assert Scrubber([], url_passwords=["install", ""]).text(text) == text


def test_a_key_is_redacted_before_a_line_is_shortened():
    assert SCRUBBER.line("key:\n top/secret-key", 14) == "key: [redacte…"


@given(st.lists(st.sampled_from([*"\x1b[]m0;\x07\x9b\r\n</ \ud800", "untrusted", "top/sec", "ret-key"])).map("".join))
def test_nothing_dangerous_survives(text):
    scrubbed = SCRUBBER.text(text)
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]|top/secret-key|</untrusted", scrubbed)
