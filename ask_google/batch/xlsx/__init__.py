"""Reads and edits .xlsx files in place, so that whatever else they hold stays as it is.

Start with package.py, which opens the zip of XML parts. reading.py turns a worksheet into rows of text, and editing.py
writes cells into one. Before that, obstacles.py checks that our columns have room, and inserting.py makes room for
new rows. The other files each look after one thing that these need, such as styles or links.

openpyxl lends us only its helpers, because a workbook that it saves loses its shapes, its slicers and the saved value
of every formula. calamine cannot serve as the reader, because it does not read number formats.
"""
