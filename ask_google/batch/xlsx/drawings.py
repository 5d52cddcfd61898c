"""Finds the cells that a worksheet's charts, pictures and shapes lie over."""

from ask_google.batch.grid import MAX_SHEET_COLUMNS, Area, Drawing
from ask_google.batch.xlsx.elements import Element
from ask_google.batch.xlsx.package import Package

# Drawings are measured in EMUs, and column widths in characters. These sizes hold for the default font.
_EMUS_PER_CHARACTER = 7 * 9525
_EMUS_PER_ROW = 20 * 9525
_DEFAULT_COLUMN_WIDTH = 9.14
_ANCHOR_TAGS = ("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor")


def drawings_on(package: Package, part: str, worksheet: Element) -> list[Drawing]:
    """Return what is drawn on a worksheet. The cells of one that is placed by its size are an estimate."""
    drawings = []
    for root in package.related_trees(part, "drawing"):
        for anchor in root.iter(*_ANCHOR_TAGS):
            drawings.append(Drawing(_kind(anchor), _covered_area(anchor, worksheet)))
    return drawings


def _kind(anchor: Element) -> str:
    if anchor.find(".//{*}chart") is not None:
        return "chart"
    if anchor.find(".//{*}pic") is not None:
        return "picture"
    return "shape"


def _covered_area(anchor: Element, worksheet: Element) -> Area:
    """Return the cells under an anchor, which gives a first cell or a position, and then a last cell or a size."""
    position = anchor.find("{*}pos")
    if position is None:
        left = _integer(anchor, "from", "col") + 1
        top = _integer(anchor, "from", "row") + 1
    else:
        left = _column_at(int(position.get("x")), 1, worksheet)
        top = int(position.get("y")) // _EMUS_PER_ROW + 1
    size = anchor.find("{*}ext")
    if size is not None:
        right = _column_at(_integer(anchor, "from", "colOff") + int(size.get("cx")), left, worksheet)
        return Area(left, top, right, top + int(size.get("cy")) // _EMUS_PER_ROW)
    right = _integer(anchor, "to", "col")
    if _integer(anchor, "to", "colOff"):  # Otherwise it only touches that column's left edge.
        right += 1
    return Area(left, top, right, _integer(anchor, "to", "row") + 1)


def _integer(anchor: Element, corner: str, tag: str) -> int:
    return int(anchor.findtext(f"{{*}}{corner}/{{*}}{tag}") or 0)


def _column_at(distance_emus: int, first_column: int, worksheet: Element) -> int:
    """Return the number of the column that lies at a distance from the left edge of another."""
    column = first_column
    remaining_width = distance_emus / _EMUS_PER_CHARACTER - _column_width(column, worksheet)
    while remaining_width > 0 and column < MAX_SHEET_COLUMNS:
        column += 1
        remaining_width -= _column_width(column, worksheet)
    return column


def _column_width(column: int, worksheet: Element) -> float:
    for span in worksheet.iterfind("{*}cols/{*}col[@width]"):
        if int(span.get("min")) <= column <= int(span.get("max")):
            return float(span.get("width"))
    return _DEFAULT_COLUMN_WIDTH
