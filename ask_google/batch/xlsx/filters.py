"""Makes a sheet's filter and its Excel tables take in what we add.

Each of them sorts only its own range, so one that left our columns out would part the rows from their answers.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from openpyxl.utils.cell import absolute_coordinate, quote_sheetname, range_boundaries

from ask_google.batch.grid import Area
from ask_google.batch.xlsx.elements import Element, add_child
from ask_google.batch.xlsx.package import Package
from ask_google.batch.xlsx.references import cell_name

_FILTER_NAME = "_xlnm._FilterDatabase"


class Growth(NamedTuple):
    """What a run has added to the rows under a header."""

    header_row: int
    question_column: int  # the index of a column that tells our rows from a table beside them
    added_columns: Mapping[int, str]  # each one's header, by its index
    last_row: int
    appended_rows: int  # how many of the rows up to `last_row` are new


def extend_filter_and_tables(package: Package, part: str, worksheet: Element, growth: Growth) -> None:
    """Extend the filter or the Excel table that holds our rows, over the added columns and rows."""
    tables = package.related_trees(part, "table")
    table_areas = [Area(*range_boundaries(table.get("ref"))) for table in tables]
    for sheet_filter in worksheet.iterfind("{*}autoFilter"):
        area = _area_if_ours(sheet_filter, growth)
        if area:
            _extend_filter(sheet_filter, area, growth, table_areas)
            _name_filter_range(package, part, sheet_filter.get("ref"))
    for table in tables:
        area = _area_if_ours(table, growth)
        # The columns of a query's or an XML map's table are listed in another part too.
        if area and table.get("tableType", "worksheet") == "worksheet":
            _extend_table(table, area, growth)


def _area_if_ours(element: Element, growth: Growth) -> Area | None:
    left, top, right, bottom = range_boundaries(element.get("ref"))
    is_whole_rows = right is None
    if top != growth.header_row or is_whole_rows:
        return None
    area = Area(left, top, right, bottom)
    return area if area.has_column(growth.question_column) else None


def _extend_filter(sheet_filter: Element, area: Area, growth: Growth, table_areas: Iterable[Area]) -> None:
    area = area._replace(bottom=_extended_bottom(area, growth))
    last_added_column = max(growth.added_columns, default=0) + 1
    widened_area = area._replace(right=max(area.right, last_added_column))
    # Excel calls a file damaged if its filter overlaps a table.
    if not any(widened_area.overlaps(table_area) for table_area in table_areas):
        area = widened_area
    sheet_filter.set("ref", _range_name(area))


def _extend_table(table: Element, area: Area, growth: Growth) -> None:
    columns = table.find("{*}tableColumns")
    # Columns count from 1 in an area, so its right edge is also the index of the column just beyond it.
    while area.right in growth.added_columns:
        last_id = max(int(column.get("id")) for column in columns)
        add_child(columns, "tableColumn", id=last_id + 1, name=growth.added_columns[area.right])
        columns.set("count", str(len(columns)))
        area = area._replace(right=area.right + 1)
    totals_row_count = int(table.get("totalsRowCount", 0))
    if not totals_row_count:
        area = area._replace(bottom=_extended_bottom(area, growth))
    table.set("ref", _range_name(area))
    for table_filter in table.iterfind("{*}autoFilter"):
        table_filter.set("ref", _range_name(area._replace(bottom=area.bottom - totals_row_count)))


def _extended_bottom(area: Area, growth: Growth) -> int:
    """Return the last row of a range, which takes in the appended rows only if it reached the row before them."""
    former_last_row = growth.last_row - growth.appended_rows
    if area.bottom < former_last_row:
        return area.bottom
    return max(area.bottom, growth.last_row)


def _name_filter_range(package: Package, part: str, range_name: str) -> None:
    """Store a sheet's filter range once more, as a hidden name. Without that, sorting can crash Excel."""
    sheet_name = package.sheet_name(part)
    sheet_index = package.tab_names().index(sheet_name)
    names = package.defined_names()
    name = names.find(f"*[@name='{_FILTER_NAME}'][@localSheetId='{sheet_index}']")
    if name is None:
        name = add_child(names, "definedName", name=_FILTER_NAME, localSheetId=sheet_index, hidden=1)
    name.text = f"{quote_sheetname(sheet_name)}!{absolute_coordinate(range_name)}"


def _range_name(area: Area) -> str:
    return f"{cell_name(area.left, area.top)}:{cell_name(area.right, area.bottom)}"
