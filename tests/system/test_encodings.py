from pathlib import Path

import pytest

from tests.conftest import cli, sent_text


@pytest.mark.parametrize("arguments", [("why?", "-f"), ("--batch",)])
@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("cp850", "cp850", "Größe für Ærø"),
        ("437", "cp437", "año ░"),
        ("IBM852", "cp852", "Łódź"),
        ("CP932", "cp932", "ファイル①"),
        ("936", "gbk", "找不到文件"),
        ("cp949", "cp949", "파일"),
        ("65001", "utf-8", "é"),
    ],
)
def test_the_code_pages_of_cmd(gemini, arguments, name, codec, text):
    Path("in.txt").write_bytes(text.encode(codec))
    assert cli("ask", "-m", "flash", "--encoding", name, *arguments, "in.txt").exit_code == 0
    assert text in sent_text(gemini.searches[-1])


@pytest.mark.parametrize("name", ["cp9999", "rot13", "zlib"])
def test_anything_else_is_refused(gemini, name):
    assert f"--encoding cannot be {name!r}" in cli("ask", "--encoding", name, "why?", stdin="a").stderr
