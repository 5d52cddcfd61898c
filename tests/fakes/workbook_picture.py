"""Draws docs/workbook.png: both sheets of a batch that the real CLI ran against the fake.

Run `python -m tests.fakes.workbook_picture docs/workbook.png`. It needs LibreOffice and Poppler's pdftoppm.
The products and everything that is said about them are made up.
"""

import os
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.page import PageMargins

from tests.fakes.gemini import REDIRECT, Gemini, chunk, event, extracted, metadata, support
from tests.fakes.server import Reply

QUESTION = "What does {Product} cost a month in dollars, and is there a free plan?"
SCHEMA = "price int, free plan bool"
SEATS = {"Inkwell": 40, "Gridlet": 12, "Mailoak": 85}
# For each product and field: its value, and the sentence of the answer that gives it.
ANSWERS = {
    "Inkwell": {
        "price": (12, "Inkwell costs $12 a month for each user."),
        "free plan": (True, "Teams of up to three pay nothing."),
    },
    "Gridlet": {
        "price": (29, "Gridlet's team plan is $29 a month."),
        "free plan": (False, "Only a 14-day trial is offered."),
    },
    "Mailoak": {
        "price": (8, "Mailoak probably costs $8 a month."),
        "free plan": (True, "Mailoak is free for personal use."),
    },
}
UNCITED_SENTENCE = ANSWERS["Mailoak"]["price"][1]
WHITE = 255


def reply(request):
    """Answer a search with a product's sentences, and an extraction with its values."""
    product = next(name for name in ANSWERS if name in str(request.json["contents"]))
    values = {field: value for field, (value, _) in ANSWERS[product].items()}
    sentences = {field: sentence for field, (_, sentence) in ANSWERS[product].items()}
    if "tools" not in request.json:
        return extracted(values, **sentences)
    text = " ".join(sentences.values())
    supports = [support(text, sentence, 0) for sentence in sentences.values() if sentence != UNCITED_SENTENCE]
    source = chunk(REDIRECT + product, f"{product.lower()}.example")
    return Reply([event(text, "STOP", metadata([source], supports, [product]))])


def write_input(path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Products"
    for row in [("Product", "Seats"), *SEATS.items(), ("Total", "=SUM(B2:B4)")]:
        sheet.append(row)
    for cell in [*sheet[1], *sheet[sheet.max_row]]:
        cell.font = Font(name="Calibri", size=11, bold=True)
    book.save(path)


def run_batch(folder):
    with Gemini() as gemini:
        gemini.will(reply)
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "ASK_GOOGLE_STATE_DIR": str(folder / "state")}
        env |= {"GOOGLE_API_KEY": "fake-key", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        options = ["-m", "flash", "--no-stdin", "--batch", "products.xlsx", "-o", "checked.xlsx", "--schema", SCHEMA]
        subprocess.run([sys.executable, "-m", "ask_google", "ask", *options, QUESTION], env=env, cwd=folder, check=True)


def prepare_for_printing(path):
    """Make each sheet print as it looks on a screen, under its name."""
    book = openpyxl.load_workbook(path)
    for sheet in book:
        sheet.print_options.headings = True
        sheet.print_options.gridLines = True
        sheet.page_setup.orientation = "landscape"
        sheet.page_setup.paperSize = sheet.PAPERSIZE_A3
        sheet.page_margins = PageMargins(left=0.15, right=0.15, top=0.45, header=0.2)
        sheet.oddHeader.left.text = "&A"
    make_narrow(*book.worksheets)
    book.save(path)


def make_narrow(products, evidence):
    """Narrow the widest columns and hide the question and the date, so that the picture is legible on a web page."""
    products.column_dimensions["H"].width = 8
    for letter, width in {"C": 10, "D": 10, "E": 19, "F": 41, "I": 17}.items():
        evidence.column_dimensions[letter].width = width
    for letter in "BG":
        evidence.column_dimensions[letter].hidden = True
    for number in range(2, evidence.max_row + 1):
        evidence.row_dimensions[number].height = 15
    evidence.merge_cells("A1:J1")
    evidence["A1"].alignment = Alignment(wrap_text=True)
    evidence.row_dimensions[1].height = 30


def printed_pages(folder):
    """Yield each page as its lines of RGB pixels."""
    profile = f"-env:UserInstallation={(folder / 'office').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "checked.xlsx"], cwd=folder, check=True)
    subprocess.run(["pdftoppm", "-r", "96", "checked.pdf", "page"], cwd=folder, check=True)
    for page in sorted(folder.glob("page*.ppm")):
        _, size, _, pixels = page.read_bytes().split(b"\n", 3)
        line_bytes = 3 * int(size.split()[0])
        yield [pixels[start : start + line_bytes] for start in range(0, len(pixels), line_bytes)]


def stacked(pages, margin=16):
    """Return the pages one above the other, without the white below them and at their right."""
    lines = []
    for page in pages:
        last_used_line = max(index for index, line in enumerate(page) if min(line) < WHITE)
        lines += page[: last_used_line + margin]
    used_width = max(len(line.rstrip(bytes([WHITE]))) for line in lines) // 3
    return [line[: 3 * (used_width + margin)] for line in lines]


def png(lines):
    """Return these lines of RGB pixels as a PNG file."""
    width = len(lines[0]) // 3
    # The numbers after the size choose 8-bit RGB, without interlacing.
    header = struct.pack(">IIBBBBB", width, len(lines), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + line for line in lines), 9)
    data = b"\x89PNG\r\n\x1a\n"
    for kind, content in ((b"IHDR", header), (b"IDAT", pixels), (b"IEND", b"")):
        data += struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
    return data


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder_name:
        folder = Path(folder_name)
        write_input(folder / "products.xlsx")
        run_batch(folder)
        prepare_for_printing(folder / "checked.xlsx")
        Path(sys.argv[1]).write_bytes(png(stacked(printed_pages(folder))))
